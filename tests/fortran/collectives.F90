! The collective subroutines, and RANDOM_INIT.
module collectives
  use checks
  implicit none
  private
  public :: test_collectives

  ! The function x -> scale * x + shift, whose composition does not commute.
  type :: affine
    integer(8) :: scale, shift, unused(7) = 0
  end type

contains

  subroutine test_collectives()
    integer :: length
    ! The shortest ride on the agreement, and the others follow it.
    do length = 0, 60, 4
      call arrays_of(length)
    end do
    call arrays_of(30000)
    call each_type()
    call sections_and_result_images()
    call own_operations()
    call structures_are_broadcast()
    call bad_images_set_stat()
    call seeds()
  end subroutine

  subroutine arrays_of(length)
    integer, intent(in) :: length
    integer :: values(length), i
    values = [(i * me, i = 1, length)]
    call co_sum(values)
    call check(all(values == [(i * images * (images + 1) / 2, i = 1, length)]), 'CO_SUM of an array')
    values = [(i * me, i = 1, length)]
    call co_broadcast(values, images)
    call check(all(values == [(i * images, i = 1, length)]), 'CO_BROADCAST of an array')
  end subroutine

  subroutine each_type()
    integer(1) :: tiny
    integer(16) :: vast
    real :: single
    real(8) :: double
    complex(8) :: pair
    character(4) :: word
    character(1, kind=4) :: wide
    character(40) :: message
    integer :: stat
    tiny = int(-me, 1)
    vast = 2_16**100
    single = -me
    double = me
    pair = cmplx(1, me, 8)
    word = achar(96 + me)//'xy'//achar(122 - me)
    wide = char(254 + me, 4)
    call co_min(tiny)
    call co_sum(vast)
    call co_max(single)
    call co_min(double)
    call co_sum(pair)
    call co_max(word, stat=stat, errmsg=message)
    call co_max(wide, stat=stat, errmsg=message)
    call check(tiny == -images .and. vast == images * 2_16**100, 'integers of the extreme kinds')
    call check(single == -1 .and. double == 1, 'the extremes of reals')
    call check(pair == cmplx(images, images * (images + 1) / 2, 8), 'a complex sum')
    call check(word == achar(96 + images)//'xy'//achar(122 - images), 'the greatest string')
    call check(wide == char(254 + images, 4) .and. stat == 0, 'the greatest wide string')
  end subroutine

  subroutine sections_and_result_images()
    type(affine), target :: maps(3)
    integer(8), pointer :: shifts(:)
    integer :: grid(40, 5)
    maps = affine(me, 1)
    shifts => maps%shift
    call co_sum(shifts)
    call check(all(maps%shift == images .and. maps%scale == me), 'a pointer to components')
    grid = me
    call co_max(grid(::2, 5:1:-2), result_image=1)
    if (me == 1) call check(all(grid(::2, 1::2) == images), 'a section at RESULT_IMAGE')
    call check(all(grid(2::2, :) == me) .and. all(grid(:, 2::2) == me), 'what is around it')
    grid = me
    call co_broadcast(grid(3, :), 1)
    call check(all(grid(3, :) == 1) .and. all(grid(4, :) == me), 'CO_BROADCAST of a section')
  end subroutine

  subroutine own_operations()
    type(affine) :: maps(5)
    character(3) :: word
    real :: factor
    complex :: turn
    logical :: everyone
    integer :: i
    maps = affine(2, me)
    word = achar(96 + me)//'--'
    factor = 2
    turn = (0, 1)
    everyone = me /= 2
    call co_reduce(maps, compose)
    call co_reduce(word, ends)
    call co_reduce(factor, times)
    call co_reduce(turn, rotate)
    call co_reduce(everyone, both)
    call check(all(maps%shift == sum([(i * 2**(images - i), i = 1, images)])), 'the order of images')
    call check(word == merge('a--', 'a-'//achar(96 + images), images == 1), 'a string operation')
    call check(factor == 2.0**images .and. turn == (0, 1)**images, 'numeric operations')
    call check(everyone .eqv. images == 1, 'a logical operation')
  end subroutine

  pure type(affine) function compose(first, second)
    type(affine), intent(in) :: first, second
    compose = affine(first%scale * second%scale, first%shift * second%scale + second%shift)
  end function

  pure character(3) function ends(first, second)
    character(3), intent(in) :: first, second
    ends = first(1:1)//'-'//merge(second(1:1), second(3:3), second(3:3) == '-')
  end function

  pure real function times(one, other)
    real, value :: one, other
    times = one * other
  end function

  pure complex function rotate(one, other)
    complex, intent(in) :: one, other
    rotate = one * other
  end function

  pure logical function both(one, other)
    logical, intent(in) :: one, other
    both = one .and. other
  end function

  subroutine structures_are_broadcast()
    type :: settings
      integer :: steps
      real, allocatable :: weights(:)
    end type
    type(settings) :: mine
    mine%steps = me
    allocate (mine%weights(50), source=real(me))
    call co_broadcast(mine, images)
    call check(mine%steps == images .and. all(mine%weights == images), 'an allocatable component')
  end subroutine

  subroutine bad_images_set_stat()
    integer :: value, stat
    value = me
    call co_broadcast(value, images + 1, stat)
    call check(stat > 0, 'a SOURCE_IMAGE that is not there')
    call co_broadcast(value, me, stat)
    call check((stat > 0) .eqv. (images > 1), 'images that give different SOURCE_IMAGEs')
  end subroutine

  subroutine seeds()
    call check(draw(.true., .true.) == draw(.true., .true.), 'a repeatable seed')
    call check(draw(.false., .true.) /= draw(.false., .true.), 'an unrepeatable seed')
    call check(draw(.false., .false.) /= draw(.false., .false.), 'an unrepeatable, common seed')
    call check(is_common(draw(.true., .false.)), 'a repeatable seed for all images')
    call check(is_common(draw(.false., .false.)), 'an unrepeatable seed for all images')
    call check(is_common(draw(.true., .true.)) .eqv. images == 1, 'distinct, repeatable seeds')
    call check(is_common(draw(.false., .true.)) .eqv. images == 1, 'distinct, unrepeatable seeds')
  end subroutine

  real(8) function draw(repeatable, image_distinct)
    logical, intent(in) :: repeatable, image_distinct
    call random_init(repeatable, image_distinct)
    call random_number(draw)
  end function

  logical function is_common(number)
    real(8), intent(in) :: number
    real(8) :: extremes(2)
    extremes = [number, -number]
    call co_max(extremes)
    is_common = extremes(1) == -extremes(2)
  end function

end module
