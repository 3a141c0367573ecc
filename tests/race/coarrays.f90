! `coarrays ORDER`: image 1 writes what image 3 reads. ORDER is the statement between them, or "none".
program coarrays
  use iso_fortran_env
  implicit none
  integer :: row(4)[*] = 0
  type(event_type) :: written[*]
  character(len=16) :: order

  call get_command_argument(1, order)
  sync all
  if (this_image() == 1) row(2:3)[3] = [1, 2]
  select case (order)
  case ('all')
    sync all
  case ('images')
    if (this_image() /= 2) sync images (4 - this_image())
  case ('event')
    if (this_image() == 1) event post (written[3])
    if (this_image() == 3) event wait (written)
  end select
  if (this_image() == 3) print '(i0)', row(3) + 40
end program
