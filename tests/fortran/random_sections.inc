! The body of a subroutine that assigns random sections of FAR coarrays on the right neighbour, and
! does the same to a local model. NEAR is the type of the local variables, and FRESH(k) makes values
! from the integers k. Nothing synchronizes in between, so the program order must hold too.
    FAR, save :: fixed(0:5, -1:3, 4)[*], expected(0:5, -1:3, 4)[*]
    FAR, allocatable :: far(:, :, :)[:]
    FAR :: model(0:5, -1:3, 4), fixed_model(0:5, -1:3, 4)
    NEAR :: near(6, 5, 4), near_model(6, 5, 4), one, one_model
    integer :: round, i, count(3), a(3), b(3), s(3), c(3), d(3), t(3), e(3), f(3), u(3)
    integer :: values(6, 5, 4)
    integer(1) :: bytes(3)
    integer(8) :: longs(2)
    integer, allocatable :: list(:)

    allocate (far(0:5, -1:3, 4)[*])
    values = 0
    model = FRESH(values)
    fixed_model = model
    far(:, :, :) = model
    fixed = model
    sync all

    do round = 1, rounds
      count = [draw(0, 6), draw(1, 5), draw(1, 4)]
      call draw_triplets([0, -1, 1], count, a, b, s)
      call draw_triplets([0, -1, 1], count, c, d, t)
      call draw_triplets([1, 1, 1], count, e, f, u)
      values = reshape([(draw(-99, 99), i = 1, size(values))], shape(values))
      near = FRESH(values)
      near_model = near
      one = near(1, 1, 1)
      one_model = one
      bytes = int(distinct(0, 5, 3), 1)
      longs = distinct(1, 4, 2)
      list = distinct(-1, 3, count(2))

#define HERE a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3)
#define THERE c(1):d(1):t(1), c(2):d(2):t(2), c(3):d(3):t(3)
#define LOCAL e(1):f(1):u(1), e(2):f(2):u(2), e(3):f(3):u(3)
      select case (draw(1, 13))
      case (1)
        far(HERE)[right] = near(LOCAL)
        model(HERE) = near(LOCAL)
      case (2)
        near(LOCAL) = far(HERE)[right]
        near_model(LOCAL) = model(HERE)
      case (3)
        far(HERE)[right] = far(THERE)[right]
        model(HERE) = model(THERE)
      case (4)
        fixed(HERE)[right] = far(THERE)[right]
        fixed_model(HERE) = model(THERE)
      case (5)
        near(LOCAL) = fixed(HERE)[right]
        near_model(LOCAL) = fixed_model(HERE)
      case (6)
        far(HERE)[right] = one
        model(HERE) = one
      case (7)
        i = draw(0, 5)
        far(i, a(2), a(3))[right] = one
        model(i, a(2), a(3)) = one
      case (8)
        i = draw(0, 5)
        one = far(i, a(2), a(3))[right]
        one_model = model(i, a(2), a(3))
      case (9)
        far(bytes, a(2):b(2):s(2), longs)[right] = near(1:3, e(2):f(2):u(2), 2:3)
        model(bytes, a(2):b(2):s(2), longs) = near(1:3, e(2):f(2):u(2), 2:3)
      case (10)
        near(2:4, 1, 3:4) = far(bytes, a(2), longs)[right]
        near_model(2:4, 1, 3:4) = model(bytes, a(2), longs)
      case (11)
        fixed(2, list, a(3))[right] = near(1, 1:count(2), 1)
        fixed_model(2, list, a(3)) = near(1, 1:count(2), 1)
      case (12)
        near(1, 1:count(2), 1) = far(4, list, a(3))[right]
        near_model(1, 1:count(2), 1) = model(4, list, a(3))
      case (13)
        far(:, :, a(3))[right] = near(:, :, e(3))
        model(:, :, a(3)) = near(:, :, e(3))
      end select
#undef HERE
#undef THERE
#undef LOCAL
      call check(logical(all(near EQUALS near_model) .and. (one EQUALS one_model), 4), &
                 'a get of '//name)
    end do

    expected(:, :, :)[right] = model
    sync all
    call check(logical(all(far EQUALS expected), 4), 'the puts to an allocatable coarray of '//name)
    sync all
    expected(:, :, :)[right] = fixed_model
    sync all
    call check(logical(all(fixed EQUALS expected), 4), 'the puts to a static coarray of '//name)
#undef FAR
#undef NEAR
