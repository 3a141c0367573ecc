! Compares random coindexed assignments with the same ones done locally. TEST_SEED changes the seed.
module sections
  use checks
  implicit none
  private
  public :: test_sections

  integer, parameter :: rounds = 150
  integer(int64) :: state

contains

  subroutine test_sections()
    character(20) :: seed
    call get_environment_variable('TEST_SEED', seed)
    state = 0
    if (seed /= '') read (seed, *) state
    state = modulo(state * 1000 + me, 2147483646_int64) + 1

    call integers('integers')
    call narrowed('narrowed')
    call widened('widened')
    call reals('reals')
    call truncated('truncated')
    call extended('extended')
    call complexes('complexes')
    call imaginary('imaginary')
    call logicals('logicals')
    call strings('strings')
    call wide_strings('wide_strings')
  end subroutine

  ! Park and Miller's generator.
  integer function draw(lowest, highest)
    integer, intent(in) :: lowest, highest
    state = modulo(state * 48271, 2147483647_int64)
    draw = lowest + int(modulo(state / 7, int(highest - lowest + 1, int64)))
  end function

  ! Triplets of `count` subscripts, for an array of the shape [6, 5, 4] with these lower bounds.
  subroutine draw_triplets(lower, count, first, last, step)
    integer, intent(in) :: lower(3), count(3)
    integer, intent(out) :: first(3), last(3), step(3)
    integer, parameter :: extents(3) = [6, 5, 4]
    integer :: i, reach
    do i = 1, 3
      step(i) = draw(1, (extents(i) - 1) / max(count(i) - 1, 1))
      reach = max(count(i) - 1, 0) * step(i)
      first(i) = lower(i) + draw(0, extents(i) - 1 - reach)
      if (draw(0, 1) == 1) then
        first(i) = first(i) + reach
        step(i) = -step(i)
      end if
      last(i) = first(i) + (count(i) - 1) * step(i)
    end do
  end subroutine

  function distinct(lowest, highest, count) result(chosen)
    integer, intent(in) :: lowest, highest, count
    integer :: chosen(count), i
    do i = 1, count
      do
        chosen(i) = draw(lowest, highest)
        if (all(chosen(:i - 1) /= chosen(i))) exit
      end do
    end do
  end function

  elemental function word(k)
    integer, intent(in) :: k
    character(5) :: word
    word = achar(65 + modulo(k, 26))//'b'//achar(97 + modulo(k, 23))//'d'//achar(48 + modulo(k, 10))
  end function

#define EQUALS ==
#define FRESH(k) k * 1.25

#define FAR integer
#define NEAR integer
  subroutine integers(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR integer(2)
#define NEAR integer(8)
  subroutine narrowed(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR integer(16)
#define NEAR integer(1)
  subroutine widened(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR real(8)
#define NEAR real(4)
  subroutine reals(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR integer
#define NEAR real(8)
  subroutine truncated(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR real(16)
#define NEAR integer
  subroutine extended(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#undef FRESH
#define FRESH(k) cmplx(k, k + 7)

#define FAR complex(8)
#define NEAR complex(4)
  subroutine complexes(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR complex(4)
#define NEAR real(8)
  subroutine imaginary(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#undef FRESH
#define FRESH(k) word(k)

#define FAR character(3)
#define NEAR character(5)
  subroutine strings(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#define FAR character(7, kind=4)
#define NEAR character(5)
  subroutine wide_strings(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

#undef FRESH
#undef EQUALS
#define FRESH(k) k > 0
#define EQUALS .eqv.

#define FAR logical(1)
#define NEAR logical(8)
  subroutine logicals(name)
    character(*), intent(in) :: name
#include "random_sections.inc"
  end subroutine

end module
