! Images that stop or fail, on three images. The argument names the scenario, and endings.sh knows
! what each must print.
program endings
  use iso_fortran_env
  use checks
  implicit none

  type :: box
    integer, allocatable :: values(:)
    integer, pointer :: view(:) => null()
  end type
  type(box) :: boxed[*]
  integer :: plain[*]
  integer, allocatable :: early(:)[:], late(:)[:]
  type(event_type) :: event[*]
  type(lock_type) :: door[*]
  type(team_type) :: team
  integer, target :: stat, own(100)
  integer :: value, unit
  character(40) :: message

  call find_neighbours()
  plain = 10 * me
  boxed%values = [me, me]
  allocate (early(2)[*])

  select case (argument(1))
  case ('stop')
    if (me == 2) stop 3
    call statements_report(stat_stopped_image, 'image 2 has stopped')
    call check(all(stopped_images() == [2]) .and. size(failed_images()) == 0, 'STOPPED_IMAGES')
    call check(plain[2] == 20, 'the data of a stopped image')
    call check(boxed[2]%values(2) == 2, 'a component of a stopped image')
    call survivors_finish()
  case ('end')
    own = me
    boxed%view => own
    sync all
    if (me == 1) then
      sync images (2, stat=stat)
      own = boxed[2]%view(:)
      call check(stat == stat_stopped_image .and. all(own == 2), 'a variable of an image that ended')
    end if
  case ('fail')
    if (me == 2) lock (door[1])
    sync all
    if (me == 2) fail image
    call statements_report(stat_failed_image, 'image 2 has failed')
    call check(all(failed_images(kind=8) == [2]) .and. size(stopped_images()) == 0, 'FAILED_IMAGES')
    call failures_are_seen()
    call survivors_finish()
  case ('stop_in_team')
    form team (merge(1, 2, me <= 2), team)
    change team (team)
      if (me == 2) stop 'early'
      sync all (stat=stat)
      call check(stat == merge(stat_stopped_image, 0, me == 1), 'only its own team misses an image')
      call co_sum(value, stat=stat)
      call check(stat == merge(stat_stopped_image, 0, me == 1), 'also in a collective')
      print '(a)', 'finished'
      stop
    end team
  case ('stop_in_write')
    print *, stopping()
  case ('stop_unnoticed')
    if (me == 2) stop
    sync all  ! stop_unnoticed
  case ('error_stop')
    if (me == 3) then
      open (newunit=unit, file=argument(2))
      write (unit, '(a)') 'written'
    end if
    sync all
    if (me == 1) error stop 7
    event wait (event)
  case ('crash')
    if (me == 2) call abort()
    sync all (stat=stat)
  case default
    error stop 'no such scenario'
  end select

contains

  subroutine statements_report(expected, cause)
    integer, intent(in) :: expected
    character(*), intent(in) :: cause
    integer :: many(100)
    sync images (2, stat=stat, errmsg=message)
    call check(stat == expected .and. message == cause, 'SYNC IMAGES')
    message = ''
    sync all (stat=stat, errmsg=message)
    call check(stat == expected .and. message == cause, 'SYNC ALL')
    sync images (*, stat=stat)
    call check(stat == expected, 'SYNC IMAGES (*)')
    sync images (4 - me, stat=stat)
    call check(stat == 0, 'SYNC IMAGES of the others')
    many = me
    call co_sum(many, stat=stat)
    call check(stat == expected, 'CO_SUM')
    call co_broadcast(many(1), 1, stat)
    call check(stat == expected, 'CO_BROADCAST')
    allocate (late(1)[*], stat=stat)
    call check(stat == expected .and. .not. allocated(late), 'ALLOCATE')
    deallocate (early, stat=stat)
    call check(stat == expected, 'DEALLOCATE')
    event post (event[2], stat=stat)
    call check(stat == expected, 'EVENT POST')
    call check(image_status(2) == expected .and. image_status(4 - me) == 0, 'IMAGE_STATUS')
  end subroutine

  subroutine failures_are_seen()
    integer(atomic_int_kind), save :: atom[*]
    value = plain[2, stat=stat]
    call check(stat == stat_failed_image, 'STAT in an image selector')
    call atomic_add(atom[2], 1, stat)
    call check(stat == stat_failed_image, 'STAT of an atomic')
    if (me == 3) then
      lock (door[1], stat=stat)
      call check(stat == 6002, 'STAT_UNLOCKED_FAILED_IMAGE')
      unlock (door[1])
      call compute(20)
      plain[1] = -1
    end if
    sync all (stat=stat)
    if (me == 1) call check(plain == -1, 'the remaining images still synchronize')
#if __GNUC__ >= 16
    form team (1, team, stat=stat)
    call check(stat == stat_failed_image, 'FORM TEAM')
    change team (team)
      value = 1
      call co_sum(value)
      call check(value == 2, 'a team of the remaining images')
    end team
#endif
  end subroutine

  ! The delay would lose this output if an image's stop code ended the job.
  subroutine survivors_finish()
    sync images (4 - me)
    if (me == 3) call compute(600)
    print '(a)', 'finished'
  end subroutine

  integer function stopping()
    stopping = 0
    stop 4
  end function

end program
