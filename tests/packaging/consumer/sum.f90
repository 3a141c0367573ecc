! Prints what sum.c does.
program sum
  implicit none
  integer :: own[*], total, image
  own = this_image()
  sync all
  if (this_image() == 1) then
    total = 0
    do image = 1, num_images()
      total = total + own[image]
    end do
    print '(a, i0)', 'pgas: ', total
  end if
end program
