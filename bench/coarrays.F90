! Times coarray statements on two images. Image 1 prints a line for each row that the arguments name,
! or for all: the row, its nanoseconds, and those of its floor or "-". The same source serves every
! runtime, and with WITH_OPENSHMEM it also times shmem_putmem and shmem_getmem as floors.
program coarrays
  use iso_fortran_env
  implicit none

#ifdef WITH_OPENSHMEM
  interface
    subroutine shmem_putmem(dest, source, bytes, pe) bind(c)
      use iso_c_binding, only: c_double, c_int, c_size_t
      real(c_double) :: dest(*), source(*)
      integer(c_size_t), value :: bytes
      integer(c_int), value :: pe
    end subroutine
    subroutine shmem_getmem(dest, source, bytes, pe) bind(c)
      use iso_c_binding, only: c_double, c_int, c_size_t
      real(c_double) :: dest(*), source(*)
      integer(c_size_t), value :: bytes
      integer(c_int), value :: pe
    end subroutine
  end interface
#endif

  type :: box
    real(real64), allocatable :: values(:)
  end type

  integer, parameter :: mebibyte = 2**17, elements = 1000
  real(real64), parameter :: seconds_per_row = 0.1
  character(20), parameter :: rows(*) = [character(20) :: &
    'put', 'get', 'put_strided', 'get_strided', 'put_1m', 'get_1m', 'sync_all', 'sync_images', &
    'event_round_trip', 'co_sum', 'co_sum_1000', 'put_component', 'get_component', &
    'get_component_once', 'sync_all_in_team']
  real(real64), allocatable :: far(:)[:], near(:)
  type(box) :: boxed[*]
  type(event_type) :: event[*]
  type(team_type) :: team
  real(real64) :: own, floor
  integer :: me, row

  if (num_images() /= 2) error stop 'coarrays: this needs two images'
  me = this_image()
  allocate (far(mebibyte)[*], source=1.0_real64)
  allocate (near(mebibyte), source=0.0_real64)
  allocate (boxed%values(elements))
  boxed%values(:) = 1
  form team (1, team)

  do row = 1, size(rows)
    if (.not. is_wanted(rows(row))) cycle
    own = nanoseconds(rows(row))
    floor = 0
#ifdef WITH_OPENSHMEM
    if (rows(row)(4:) == '_1m') floor = nanoseconds('shmem_'//rows(row))
#endif
    if (me == 1 .and. floor > 0) print '(a, 2(1x, f0.2))', trim(rows(row)), own, floor
    if (me == 1 .and. floor <= 0) print '(a, 1x, f0.2, a)', trim(rows(row)), own, ' -'
  end do

contains

  logical function is_wanted(name)
    character(*), intent(in) :: name
    character(20) :: argument
    integer :: i
    is_wanted = command_argument_count() == 0
    do i = 1, command_argument_count()
      call get_command_argument(i, argument)
      if (all(rows /= argument)) error stop 'coarrays: there is no row '//trim(argument)
      is_wanted = is_wanted .or. argument == name
    end do
  end function

  ! Doubles the count until a round is long enough. The time includes the SYNC ALL that completes
  ! the round, in which image 2 waits while image 1 accesses it.
  real(real64) function nanoseconds(name)
    character(*), intent(in) :: name
    integer(int64) :: start, finish, rate
    real(real64) :: seconds
    integer :: count
    count = 1
    do
      sync all
      call system_clock(start, rate)
      call repeat(name, count)
      sync all
      call system_clock(finish)
      seconds = real(finish - start, real64) / rate
      call co_max(seconds)
      if (seconds >= seconds_per_row) exit
      count = 2 * count
    end do
    nanoseconds = seconds / count * 1e9_real64
  end function

  subroutine repeat(name, count)
    character(*), intent(in) :: name
    integer, intent(in) :: count
    real(real64) :: value
    integer :: i, at
    value = 0
    select case (name)
    case ('sync_all')
      do i = 1, count
        sync all
      end do
    case ('sync_all_in_team')
      change team (team)
        do i = 1, count
          sync all
        end do
      end team
    case ('sync_images')
      do i = 1, count
        sync images (3 - me)
      end do
    case ('event_round_trip')
      do i = 1, count
        if (me == 2) event wait (event)
        event post (event[3 - me])
        if (me == 1) event wait (event)
      end do
    case ('co_sum')
      do i = 1, count
        call co_sum(value)
      end do
    case ('co_sum_1000')
      near(:elements) = 0
      do i = 1, count
        call co_sum(near(:elements))
      end do
    end select
    if (me == 2) return

    select case (name)
    case ('put')
      do i = 1, count
        at = iand(i, 4095) + 1
        far(at)[2] = value
      end do
    case ('get')
      do i = 1, count
        at = iand(i, 4095) + 1
        near(at) = far(at)[2]
      end do
    case ('put_strided')
      do i = 1, count
        far(1:4 * elements:4)[2] = near(:elements)
      end do
    case ('get_strided')
      do i = 1, count
        near(:elements) = far(1:4 * elements:4)[2]
      end do
    case ('put_1m')
      do i = 1, count
        far(:)[2] = near
      end do
    case ('get_1m')
      do i = 1, count
        near(:) = far(:)[2]
      end do
    case ('put_component')
      do i = 1, count
        at = iand(i, 511) + 1
        boxed[2]%values(at) = value
      end do
    case ('get_component')
      do i = 1, count
        at = iand(i, 511) + 1
        near(at) = boxed[2]%values(at)
      end do
    case ('get_component_once')  ! In each segment, so that no runtime can remember the bounds.
      do i = 1, count
        at = iand(i, 511) + 1
        near(at) = boxed[2]%values(at)
        sync memory
      end do
#ifdef WITH_OPENSHMEM
    case ('shmem_put_1m')
      do i = 1, count
        call shmem_putmem(far, near, 8_int64 * mebibyte, 1)
      end do
    case ('shmem_get_1m')
      do i = 1, count
        call shmem_getmem(near, far, 8_int64 * mebibyte, 1)
      end do
#endif
    end select
  end subroutine

end program
