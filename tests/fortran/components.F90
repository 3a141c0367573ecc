! Allocatable and pointer components of coarrays.
module trees
  implicit none

  type :: leaf
    integer, allocatable :: values(:)
  end type

  type :: tree
    integer :: fixed(2, 3)
    real(8), allocatable :: grid(:, :)
    integer, allocatable :: single
    integer, allocatable :: list(:)
    type(leaf), allocatable :: leaves(:)
    integer, pointer :: view(:) => null()
  end type

  ! The token of `single` lies where that of `list` would, if `list` had a spare dimension.
  type :: neighbours
    integer, allocatable :: list(:)
    integer :: between
    integer, allocatable :: single
  end type

  type :: link
    integer, pointer :: target => null()
  end type

contains

  subroutine append(t, value)
    type(tree), intent(inout) :: t
    integer, intent(in) :: value
    t%list = [t%list, value]
    deallocate (t%single)
  end subroutine

  subroutine plant(t)
    type(tree), intent(inout) :: t
    allocate (t%leaves(1))
  end subroutine

end module

! This is no module, as gfortran 15 cannot link a coindexed ALLOCATED in one.
subroutine test_components()
  use checks
  use trees
  implicit none

  call sizes_differ_between_images()
  call components_nest()
  call arrays_of_structures()
  call pointers_lead_anywhere()
  call ordinary_code_may_reallocate()
  call only_the_named_component_is_freed()
  call memory_is_reused()
  call a_new_segment_sees_a_new_allocation()
  call deallocation_waits_for_readers()
  call a_missing_component_sets_stat()

contains

  subroutine sizes_differ_between_images()
    type(tree), save :: t[*]
    real(8), allocatable :: copy(:, :)
    real :: column(3)
    integer :: i, rows(2)
    allocate (t%grid(0:2, -me:me), t%single)
    t%grid = me
    t%single = 10 * me
    t%fixed = 0
    sync all
    if (.not. allocated(t[right]%grid)) call check(.false., 'ALLOCATED of a component that is')
    if (allocated(t[right]%list)) call check(.false., 'ALLOCATED of one that is not')
    copy = t[right]%grid
    call check(all(shape(copy) == [3, 2 * right + 1]) .and. all(copy == right), 'a whole component')
    call check(t[right]%single == 10 * right, 'a scalar component')
    rows = [2, 0]
    t[right]%grid(rows, -right) = [7, 8]
    t[right]%grid(1, :) = [(i, i = -right, right)]
    t[right]%fixed(2, 1:3:2) = [4, 5]
    t[right]%single = me
    column = t[right]%grid(:, -right)
    call check(all(column == [8, -right, 7]), 'sections of a component')
    sync all
    call check(t%single == left .and. t%grid(1, me) == me, 'puts to components')
    call check(all(t%fixed(2, :) == [4, 0, 5]), 'a fixed array beside them')
  end subroutine

  subroutine components_nest()
    type(tree), allocatable, save :: t[:]
    allocate (t[*])
    allocate (t%leaves(2), t%list(2))
    allocate (t%leaves(2)%values(me + 2))
    t%leaves(2)%values(:) = me
    sync all
    t[right]%leaves(2)%values(2) = -me
    t[right]%list(:) = t[right]%leaves(2)%values(1:2)
    if (allocated(t[right]%leaves(1)%values)) call check(.false., 'a nested component that is missing')
    sync all
    call check(all(t%list == [me, -left]), 'from one remote component to another')
    deallocate (t)
  end subroutine

  subroutine arrays_of_structures()
    type(leaf), allocatable :: first(:)[:], forest(:)[:]
    allocate (first(-1:1)[*])
    call move_alloc(first, forest)
    allocate (first(5:9)[*])
    ! Only one image assigns, so the allocation must not be taken for a collective one.
    if (me == 1) forest(0)%values = [1, 2, 3]
    sync all
    call check(forest(0)[1]%values(3) == 3, 'a component that an assignment has allocated')
    if (allocated(forest(0)[right]%values)) call check(right == 1, 'on that image alone')
    deallocate (first, forest)
  end subroutine

  subroutine pointers_lead_anywhere()
    type(tree), save :: t[*]
    integer, save, target :: shared(6)[*]
    integer, target :: on_the_stack(6)
    integer :: got(2), places(2)
    on_the_stack = [1, 2, 3, 4, 5, 6] * me
    t%view => on_the_stack(6:1:-2)
    sync all
    places = [3, 1]
    t[right]%view(2) = -1
    got = t[right]%view(places)
    call check(all(got == [2, 6] * right), 'a pointer to ordinary memory')
    sync all
    call check(on_the_stack(4) == -1, 'a put through it')

    t%view => shared(2:)
    sync all
    t[right]%view(1) = me
    call check(shared(2)[right] == me, 'a put through a pointer, and then a plain get')
    shared(3)[right] = -me
    call check(t[right]%view(2) == -me, 'a plain put, and then a get through a pointer')
    sync all
  end subroutine

  ! The compiler uses malloc(), realloc() and free() where it does not see a coarray.
  subroutine ordinary_code_may_reallocate()
    type(tree), save :: t[*]
    integer, allocatable :: longer(:)
    allocate (t%list(2), t%single)
    t%list(:) = me
    call append(t, 7)
    sync all
    call check(all(t[right]%list(:) == [right, right, 7]), 'a component after realloc()')
    sync all

    allocate (longer(4), source=me)
    call move_alloc(longer, t%list)
    sync all
    call check(sum(t[right]%list(:)) == 4 * right, 'a component after MOVE_ALLOC')
    sync all
    deallocate (t%list)

    call plant(t)
    if (me == 1) t%leaves(1)%values = [3, 4]
    sync all
    call check(t[1]%leaves(1)%values(2) == 4, 'a component within memory from malloc()')
    sync all
    deallocate (t%leaves)
  end subroutine

  subroutine only_the_named_component_is_freed()
    type(neighbours), save :: pair[*], other[*]
    type(link), save :: head[*]
    integer, pointer :: old, new
    allocate (pair%list(4), pair%single)
    pair%list(:) = 7
    deallocate (pair%single)
    allocate (other%list(4))
    other%list(:) = 99
    call check(all(pair%list == 7), 'an array beside a scalar that is deallocated')

    allocate (head%target)
    head%target = 1
    old => head%target
    allocate (new)
    head%target => new
    deallocate (head%target)
    allocate (head%target)
    head%target = 99
    call check(old == 1, 'what a pointer led to before')
  end subroutine

  subroutine memory_is_reused()
    type(tree), save :: t[*]
    integer, allocatable :: moved(:)
    integer(int64) :: places(3, 40)
    integer :: round, i
    do round = 1, 40
      allocate (t%single, t%grid(30, 30), moved(900))
      call move_alloc(moved, t%list)
      places(:, round) = [loc(t%single), loc(t%grid), loc(t%list)]
      deallocate (t%single, t%grid, t%list)
    end do
    do i = 1, 3
      call check(any(places(i, :39) == places(i, 40)), 'DEALLOCATE frees each kind of component')
    end do
  end subroutine

  subroutine a_new_segment_sees_a_new_allocation()
    type(leaf), save :: t[*]
    integer :: round
    do round = 1, 3
      allocate (t%values(round * 1000:round * 2000))
      t%values(:) = round
      sync all
      call check(t[right]%values(round * 2000) == round, 'a component that was allocated anew')
      sync all
      deallocate (t%values)
    end do
  end subroutine

  subroutine deallocation_waits_for_readers()
    type(leaf), allocatable, save :: t[:]
    allocate (t[*])
    if (me == images) t%values = [42]
    sync all
    if (me == 1) then
      call compute(30)
      call check(t[images]%values(1) == 42, 'a component lasts until all have come to DEALLOCATE')
    end if
    deallocate (t)
  end subroutine

  subroutine a_missing_component_sets_stat()
    type(leaf), save :: t[*]
    integer :: value, stat
    if (images == 1) return
    value = t[right, stat=stat]%values(1)
    call check(stat > 0, 'STAT of a reference to a component that is not allocated')
  end subroutine

end subroutine
