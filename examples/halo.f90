! Heat flows through a square plate whose edges are held at zero. The images form a grid, each with
! one tile of the plate, and in every step each writes its edges into its neighbours' halos.
!
!   oshfort -O2 halo.f90 -o halo && oshrun -n 4 ./halo [POINTS [STEPS]]
program halo
  use iso_fortran_env, only: real64
  implicit none

  real(real64), parameter :: pi = acos(-1.0_real64)
  ! Two copies of the tile take turns. So a neighbour can write the next halo while this image still
  ! reads the last one, and one synchronization in each step is enough.
  real(real64), allocatable :: tile(:, :, :)[:, :]
  integer, allocatable :: neighbours(:)
  integer :: points, steps, step, now, grid(2), place(2), widest(2), own(2), before(2)
  real(real64) :: error

  points = argument(1, default=256)
  steps = argument(2, default=2000)
  grid = squarest_grid(num_images())
  if (any(points < grid)) error stop 'halo: the plate needs a point for each image in each direction'

  ! A coarray has the same shape on all images, though the last tiles may use less of it.
  widest = (points + grid - 1) / grid
  allocate (tile(0:widest(1) + 1, 0:widest(2) + 1, 0:1)[grid(1), *], source=0.0_real64)
  place = this_image(tile)
  before = points_before(place)
  own = points_before(place + 1) - before
  neighbours = [image_at(place - [1, 0]), image_at(place + [1, 0]), &
                image_at(place - [0, 1]), image_at(place + [0, 1])]
  neighbours = pack(neighbours, neighbours /= 0)

  tile(1:own(1), 1:own(2), 0) = exact(0)
  do step = 1, steps
    now = modulo(step - 1, 2)
    call send_edges()
    sync images (neighbours)
    call relax(tile(:, :, now), tile(:, :, 1 - now))
  end do

  error = maxval(abs(tile(1:own(1), 1:own(2), modulo(steps, 2)) - exact(steps)))
  call co_max(error)
  if (error > 1e-10_real64) error stop 'halo: the result differs from the exact solution'
  if (this_image() == 1) then
    print '(4(i0, a))', steps, ' steps on ', grid(1), ' by ', grid(2), ' images match the exact solution'
  end if

contains

  subroutine send_edges()
    integer :: x, y, nx, ny, far(2)
    x = place(1)
    y = place(2)
    nx = own(1)
    ny = own(2)
    far = before - points_before(place - 1) + 1  ! The far halos of the tiles before this one.
    if (x > 1) tile(far(1), 1:ny, now)[x - 1, y] = tile(1, 1:ny, now)
    if (x < grid(1)) tile(0, 1:ny, now)[x + 1, y] = tile(nx, 1:ny, now)
    if (y > 1) tile(1:nx, far(2), now)[x, y - 1] = tile(1:nx, 1, now)
    if (y < grid(2)) tile(1:nx, 0, now)[x, y + 1] = tile(1:nx, ny, now)
  end subroutine

  subroutine relax(old, new)
    real(real64), intent(in) :: old(0:widest(1) + 1, 0:widest(2) + 1)
    real(real64), intent(inout) :: new(0:widest(1) + 1, 0:widest(2) + 1)
    integer :: i, j
    do j = 1, own(2)
      do i = 1, own(1)
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
      end do
    end do
  end subroutine

  ! A half wave of a sine in each direction keeps its shape, and shrinks by a factor in each step.
  function exact(after_steps)
    integer, intent(in) :: after_steps
    real(real64) :: exact(own(1), own(2)), angle
    integer :: i, j
    angle = pi / (points + 1)
    do concurrent(i = 1:own(1), j = 1:own(2))
      exact(i, j) = cos(angle)**after_steps * sin((before(1) + i) * angle) * sin((before(2) + j) * angle)
    end do
  end function

  function points_before(tile_place)
    integer, intent(in) :: tile_place(2)
    integer :: points_before(2)
    points_before = (tile_place - 1) * points / grid
  end function

  ! This gives 0 outside the grid.
  integer function image_at(tile_place)
    integer, intent(in) :: tile_place(2)
    image_at = image_index(tile, tile_place)
  end function

  function squarest_grid(images) result(sides)
    integer, intent(in) :: images
    integer :: sides(2), side
    do side = int(sqrt(real(images))), 1, -1
      if (modulo(images, side) == 0) exit
    end do
    sides = [side, images / side]
  end function

  integer function argument(number, default)
    integer, intent(in) :: number, default
    character(20) :: text
    integer :: status
    argument = default
    if (command_argument_count() < number) return
    call get_command_argument(number, text)
    read (text, *, iostat=status) argument
    if (status /= 0 .or. argument < 1) error stop 'usage: halo [POINTS [STEPS]], both above 0'
  end function

end program
