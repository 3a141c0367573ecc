! What the tests share. A failed check ends the job, and names itself.
module checks
  use iso_fortran_env, only: error_unit, int64
  implicit none

  integer :: me, images, left, right

contains

  ! Call this again after each change of team.
  subroutine find_neighbours()
    me = this_image()
    images = num_images()
    left = modulo(me - 2, images) + 1
    right = modulo(me, images) + 1
  end subroutine

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    write (error_unit, '(a, i0, 2a)') 'image ', this_image(), ' FAILED: ', what
    error stop 99
  end subroutine

  function argument(number)
    integer, intent(in) :: number
    character(40) :: argument
    call get_command_argument(number, argument)
  end function

  ! Keeps the image busy, with no call of the runtime.
  subroutine compute(milliseconds)
    integer, intent(in) :: milliseconds
    integer(int64) :: start, now, rate
    call system_clock(start, rate)
    do
      call system_clock(now)
      if ((now - start) * 1000 >= milliseconds * rate) exit
    end do
  end subroutine

end module
