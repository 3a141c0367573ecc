! Teams. The odd images form team 1, and the even ones team 2.
! This is no module, as gfortran 15 and 16 cannot link some uses of CHANGE TEAM in one.
subroutine test_teams()
  use iso_fortran_env
  use checks
  implicit none

  type(team_type) :: parity
  integer :: own_number, initial_index, initial_size
  integer, save :: origin[*]
  type(event_type), save :: arrived[*]
  integer, allocatable, save :: row(:)[:]
  type(lock_type), allocatable, save :: door[:]

  initial_index = me
  initial_size = images
  own_number = 2 - modulo(me, 2)
  form team (own_number, parity)
  sync team (parity)
  call indices_are_the_teams()
  call teams_allocate_apart()
  call end_team_follows_a_swap()
  call teams_nest()
  call forming_may_repeat()
#if __GNUC__ >= 15
  call selectors_name_teams()
#endif
#if __GNUC__ >= 16
  call indices_may_be_chosen()
#endif
  call find_neighbours()

contains

  subroutine indices_are_the_teams()
    integer :: total
    origin = initial_index
    call check(team_number() == -1 .and. team_number(parity) == own_number, 'TEAM_NUMBER')
    change team (parity)
      call find_neighbours()
      call check(team_number() == own_number .and. me == (initial_index + 1) / 2, 'THIS_IMAGE')
      call check(images == (initial_size + 2 - own_number) / 2, 'NUM_IMAGES')
      call check(origin_of(right) == 2 * right - 2 + own_number, 'a coarray of the parent')
      total = 1
      call co_sum(total)
      call check(total == images, 'a collective')
      event post (arrived[right])
      event wait (arrived)
      sync images (*)
      if (own_number == 1) sync all
    end team
    call check(this_image() == initial_index, 'END TEAM returns to the parent')
  end subroutine

  ! gfortran 15 cannot link a coindexed reference within CHANGE TEAM, so those have procedures.
  integer function origin_of(image)
    integer, intent(in) :: image
    origin_of = origin[image]
  end function

  subroutine use_team_coarrays()
    integer :: count
    row(:)[right] = me
    sync all
    call check(all(row == left), 'a coarray of the team')
    sync all
    lock (door[1])
    count = row(1)[1]
    row(1)[1] = count + 1
    unlock (door[1])
    sync all
    call check(row(1)[1] == 2 * images, 'a lock of the team')
  end subroutine

  subroutine teams_allocate_apart()
    type :: box
      integer, allocatable :: values(:)
    end type
    type(box), save :: ballast[*]
    integer :: round
    do round = 1, 2
      change team (parity)
        call find_neighbours()
        allocate (row(100 * own_number)[*], door[*])
        call use_team_coarrays()
        if (round == 1) deallocate (row)
      end team
      call check(.not. allocated(row), 'END TEAM deallocates')
      ! This moves the next coarrays to a different place on each image.
      if (round == 1) allocate (ballast%values(1000 * initial_index))
    end do
  end subroutine

  subroutine end_team_follows_a_swap()
    integer, allocatable, save :: old(:)[:], new(:)[:], spare(:)[:]
    change team (parity)
      allocate (old(1)[*], new(2)[*])
      call move_alloc(old, spare)
      call move_alloc(new, old)
      call move_alloc(spare, new)
    end team
    call check(.not. (allocated(old) .or. allocated(new)), 'END TEAM after MOVE_ALLOC')
  end subroutine

  subroutine teams_nest()
    type(team_type) :: alone
    change team (parity)
      form team (this_image(), alone)
      change team (alone)
        call check(num_images() == 1 .and. team_number() == (initial_index + 1) / 2, 'a nested team')
        sync team (parity)
      end team
    end team
  end subroutine

  ! More often than pgas has teams, where the images share a node and so are quick.
  subroutine forming_may_repeat()
    type(team_type) :: again
    integer :: round, status
    call get_environment_variable('PGAS_PES_PER_NODE', status=status)
    do round = 1, merge(5, 2100, status == 0)
      form team (1 + modulo(round + initial_index, 2), again)
    end do
    call check(team_number(again) == 1 + modulo(round - 1 + initial_index, 2), 'the last FORM TEAM')
  end subroutine

#if __GNUC__ >= 15
  subroutine selectors_name_teams()
    integer :: value
    origin = initial_index
    sync all
    value = origin[1, team=parity]
    call check(value == own_number, 'TEAM= in an image selector')
    change team (parity)
      call select_by_number()
    end team
    sync all
  end subroutine

  subroutine select_by_number()
    integer :: value
    value = origin[1, team_number=1]
    call check(value == 1, 'TEAM_NUMBER= of a sibling')
    value = origin[initial_size, team_number=-1]
    call check(value == initial_size, 'TEAM_NUMBER= of the initial team')
  end subroutine
#endif

#if __GNUC__ >= 16
  subroutine indices_may_be_chosen()
    type(team_type) :: reversed
    character(80) :: message
    integer, target :: stat  ! Otherwise gfortran may pass a copy to the team statements.
    form team (7, reversed, new_index=initial_size + 1 - initial_index)
    change team (reversed, stat=stat)
      call check(stat == 0 .and. this_image() == initial_size + 1 - initial_index, 'NEW_INDEX')
      call check(this_image(get_team(parent_team)) == initial_index, 'GET_TEAM of the parent')
      call check(team_number(get_team()) == 7, 'GET_TEAM of the current team')
      call check(num_images(get_team(initial_team)) == initial_size, 'NUM_IMAGES of a team')
      sync team (parity, stat=stat)
      call check(stat > 0, 'SYNC TEAM of a team that is not related')
    end team
    change team (parity)
      call check(num_images(1) == (initial_size + 1) / 2, 'NUM_IMAGES of a sibling')
    end team
    form team (1, reversed, new_index=2, stat=stat, errmsg=message)
    call check(stat > 0 .and. index(message, 'NEW_INDEX') > 0, 'a NEW_INDEX that cannot be')
  end subroutine
#endif

end subroutine
