! Wrong programs, for three images. The argument names one, and reports.sh knows its message. A
! comment marks each line that a message must name.
program mistakes
  use iso_fortran_env
  use checks
  implicit none

  type :: box
    integer, allocatable :: values(:)
  end type
  type :: pair
    integer :: first, second
  end type
  type(box) :: boxed[*]
  type(pair) :: pairs(3)
  integer :: row(4)[*] = 0
  integer(atomic_int_kind) :: flag[*] = 0
  integer, allocatable :: uneven(:)[:]
  type(event_type) :: event[*]
  type(lock_type) :: door[*]
  type(team_type), save :: never_formed
  integer :: value, i

  call find_neighbours()
  value = 0
  if (me == 2) value = 1
  select case (argument(1))
  case ('bad_image')
    if (me == 2) row(1)[images + 1] = 1  ! bad_image
  case ('out_of_bounds')
    if (me == 2) value = row(images + 2)[1]  ! out_of_bounds
  case ('get_unallocated')
    if (me == 2) value = boxed[3]%values(1)  ! get_unallocated
  case ('put_unallocated')
    if (me == 2) boxed[3]%values(1) = 1
  case ('unequal')
    allocate (uneven(10 + value)[*])  ! unequal
  case ('different_statements')
    if (me == 2) call co_sum(value)
  case ('unlocked')
    if (me == 2) unlock (door)  ! unlocked
  case ('undefined_team')
    if (me == 2) sync team (never_formed)
  case ('component_section')
    if (me == 2) call co_sum(pairs(:)%second)
  case ('deadlock')
    if (me == 1) event wait (event)  ! waits_for_event
    if (me == 2) sync images (1)  ! waits_for_image
  case ('waits_for_the_ended')
    if (me /= 2) stop
    event wait (event)  ! waits_for_the_ended
  case ('no_sync_memory')
    call flag_without_sync_memory()
  case ('correct')
    do i = 1, 5
      row(i / 2 + 1)[right] = i
      sync images (*)
    end do
  case default
    error stop 'no such mistake'
  end select
  sync all  ! last_sync

contains

  subroutine flag_without_sync_memory()
    integer(atomic_int_kind), save :: data[*] = 0
    if (me == 1) then
      call atomic_define(data[2], 1)
      call atomic_define(flag[2], 1)
    else if (me == 2) then
      value = 0
      do while (value == 0)
        call atomic_ref(value, flag)
      end do
      call atomic_ref(value, data)
      call check(value == 1, 'the flag came first')
    end if
  end subroutine

end program
