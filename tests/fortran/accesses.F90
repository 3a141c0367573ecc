! Coindexed objects of plain coarrays, in the cases that random sections do not reach.
module accesses
  use checks
  implicit none
  private
  public :: test_accesses

  type :: particle
    real(8) :: position(3)
    integer :: id
  end type

contains

  subroutine test_accesses()
    call initial_values_are_there()
    call scalars_of_each_type()
    call derived_types()
    call corank_two()
    call large_arrays()
    call many_scattered_puts_keep_their_order()
    call overlap_on_the_own_image()
    call an_allocatable_takes_the_shape()
    call allocation_moves_and_repeats()
    call the_target_may_compute()
    call threads_may_access()
#if __GNUC__ >= 16
    call associate_names_are_coarrays()
#endif
  end subroutine

  subroutine initial_values_are_there()
    integer, save :: table(3)[*] = [7, 8, 9]
    call check(all(table(:)[right] == [7, 8, 9]), 'the initial value of a static coarray')
  end subroutine

  subroutine scalars_of_each_type()
    complex, save :: z[*]
    character(6), save :: text[*]
    real(8), allocatable :: x[:]
    complex :: z_copy
    character(3) :: start
    allocate (x[*])
    z[right] = cmplx(me, -me)
    text[right] = 'abcd'
    x[right] = me
    sync all
    z_copy = z[right]
    start = text[right]
    call check(z_copy == cmplx(me, -me), 'a complex scalar')
    call check(text == 'abcd  ' .and. start == 'abc', 'a string is padded and cut')
    call check(x == left, 'an integer becomes a real')
  end subroutine

  subroutine derived_types()
    type(particle), save :: swarm(4)[*]
    type(particle) :: copies(2)
    swarm(2)[right] = particle([1d0, 2d0, 3d0], me)
    swarm(4)[right]%id = -me
    swarm(4)[right]%position(3:1:-1) = [4d0, 5d0, 6d0]
    swarm(1)[right]%id = swarm(2)[right]%id
    copies = swarm(2:4:2)[right]
    call check(all(copies%id == [me, -me]), 'a section of structures')
    call check(all(copies(2)%position == [6, 5, 4]), 'a section of an array component')
    sync all
    call check(swarm(1)%id == left, 'a component from one remote element to another')
  end subroutine

  subroutine corank_two()
    integer, allocatable :: cell[:, :]
    integer :: place(2)
    allocate (cell[0:1, -3:*])
    cell = me
    sync all
    place = [modulo(right - 1, 2), (right - 1) / 2 - 3]
    call check(cell[place(1), place(2)] == right, 'two cosubscripts')
  end subroutine

  subroutine large_arrays()
    integer, parameter :: n = 100000
    integer, allocatable :: far(:)[:], near(:)
    integer :: i
    allocate (far(2 * n)[*])
    near = [(i + me, i = 1, n)]
    far(:n)[right] = near
    far(n + 1::2)[right] = near(:n / 2)
    far(n + 2::2)[right] = -me
    near(:) = far(n:1:-1)[right]
    call check(all(near == [(i + me, i = n, 1, -1)]), 'a large get follows a large put')
    sync all
    call check(all(far(n + 1::2) == [(i + left, i = 1, n / 2)]), 'a large strided put')
    call check(all(far(n + 2::2) == -left), 'a scalar is spread')
  end subroutine

  ! These are more than the runtime keeps track of at a time.
  subroutine many_scattered_puts_keep_their_order()
    integer, parameter :: n = 3001, apart = 16
    integer, allocatable :: far(:)[:]
    integer :: i, pass, place
    allocate (far(0:n * apart)[*])
    do pass = 1, 2
      do i = 1, n
        place = modulo(i * 1237, n) * apart
        far(place)[right] = -1
        far(place)[right] = place + pass
        if (modulo(i, 1000) == 0) call check(far(place)[right] == place + pass, 'a get after puts')
      end do
    end do
    sync all
    call check(all([(far(i * apart) == i * apart + 2, i = 0, n - 1)]), 'the last put wins')
  end subroutine

  subroutine overlap_on_the_own_image()
    integer, save :: row(6)[*]
    row = [1, 2, 3, 4, 5, 6]
    row(6:1:-1)[me] = row
    call check(all(row == [6, 5, 4, 3, 2, 1]), 'a put that overlaps its source')
    row(2:6) = row(1:5)[me]
    call check(all(row == [6, 6, 5, 4, 3, 2]), 'a get that overlaps its destination')
  end subroutine

  subroutine an_allocatable_takes_the_shape()
    integer, save :: grid(3, 4)[*]
    integer, allocatable :: copy(:, :)
    integer :: i
    grid = reshape([(100 * me + i, i = 1, 12)], [3, 4])
    sync all
    copy = grid(:, :)[right]
    call check(all(shape(copy) == [3, 4]) .and. copy(3, 4) == 100 * right + 12, 'allocation by a get')
    copy = grid(2:2, 2:4)[right]
    call check(all(shape(copy) == [1, 3]) .and. copy(1, 1) == 100 * right + 5, 'and reallocation')
  end subroutine

  subroutine allocation_moves_and_repeats()
    integer, allocatable :: old(:)[:], new(:)[:]
    integer(1), allocatable :: huge_one(:)[:]
    character(80) :: message
    integer :: round, stat
    do round = 0, 3
      allocate (old(-round:round - 1)[*], source=me)
      call move_alloc(old, new)
      call check(allocated(new), 'MOVE_ALLOC gives the coarray')
      if (round > 0) call check(new(-round)[right] == right, 'a coarray after MOVE_ALLOC')
    end do
    allocate (huge_one(2_int64**46)[*], stat=stat, errmsg=message)
    call check(stat > 0 .and. .not. allocated(huge_one), 'too large a coarray is refused')
    call check(index(message, 'there is no memory') == 1, 'ERRMSG of ALLOCATE')
    allocate (old(me)[*], stat=stat)
    call check((stat > 0) .eqv. (images > 1), 'unequal sizes are refused')
  end subroutine

  ! Image 1 makes no call until image 2 has finished with it.
  subroutine the_target_may_compute()
    type :: box
      integer, pointer :: private(:) => null()
    end type
    type(box), save :: holder[*]
    integer, save, volatile :: done[*] = 0
    integer, save :: values(8)[*]
    integer, save, target :: ordinary(2) = [5, 6]
    holder%private => ordinary
    sync all
    if (me == 2) then
      values(::2)[1] = [1, 2, 3, 4]
      call check(sum(values(::2)[1]) == 10, 'a get from an image that computes')
      call check(holder[1]%private(2) == 6, 'a pointer of an image that computes')
      done[1] = 1
    else if (me == 1 .and. images > 1) then
      do while (done == 0)
        call compute(1)
      end do
    end if
    sync all
  end subroutine

#if __GNUC__ >= 16
  subroutine associate_names_are_coarrays()
    type :: box
      integer :: first
      integer, allocatable :: values(:)
    end type
    type(box), allocatable, save :: whole[:]
    integer :: value
    allocate (whole[*])
    allocate (whole%values(me), source=me)
    associate (part => whole%first)
      part = me
    end associate
    sync all
    associate (same => whole)
      value = same[right]%values(right)
    end associate
    call check(value == right, 'two associate names that start at the same byte')
    sync all
  end subroutine
#endif

  subroutine threads_may_access()
    integer, save :: slots(60)[*]
    integer :: i, seen(60)
    !$omp parallel do num_threads(3)
    do i = 1, 60
      call put_and_get(slots, i, seen(i))
    end do
    sync all
    call check(all(seen == [(i, i = 1, 60)]) .and. all(slots == seen), 'accesses from threads')
  end subroutine

  subroutine put_and_get(slots, i, seen)
    integer, intent(inout) :: slots(60)[*]
    integer, intent(in) :: i
    integer, intent(out) :: seen
    slots(i)[right] = i
    seen = slots(i)[right]
  end subroutine

end module
