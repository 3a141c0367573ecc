! Runs the tests of all features on any number of images, or those that its argument names.
program features
  use checks
  use accesses
  use collectives
  use sections
  use synchronization
  implicit none
  external :: test_components, test_teams

  call find_neighbours()
  if (wanted('sections')) call test_sections()
  if (wanted('accesses')) call test_accesses()
  if (wanted('components')) call test_components()
  if (wanted('synchronization')) call test_synchronization()
  if (wanted('collectives')) call test_collectives()
  if (wanted('teams')) call test_teams()

contains

  logical function wanted(name)
    character(*), intent(in) :: name
    wanted = argument(1) == '' .or. argument(1) == name
  end function

end program
