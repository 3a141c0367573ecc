! Coarrays beside OpenSHMEM, and beside MPI, which the program starts itself.
program mixed
  use iso_c_binding
  use checks
  implicit none

  interface
    subroutine shmem_putmem(dest, source, bytes, pe) bind(c)
      import :: c_ptr, c_size_t, c_int
      type(c_ptr), value :: dest, source
      integer(c_size_t), value :: bytes
      integer(c_int), value :: pe
    end subroutine
    subroutine shmem_barrier_all() bind(c)
    end subroutine
    integer(c_int) function shmem_my_pe() bind(c)
      import :: c_int
    end function
  end interface

  integer, target :: inbox[*], own
#ifdef WITH_MPI
  include 'mpif.h'
  integer :: rank, total, error
  call mpi_init(error)
#endif

  call find_neighbours()
  call check(shmem_my_pe() == me - 1, 'image 1 is PE 0')
  own = me
  call shmem_putmem(c_loc(inbox), c_loc(own), c_sizeof(own), right - 1)
  sync all
  call check(inbox == left, 'a coarray is symmetric, and SYNC ALL completes a put to it')
  sync all
  inbox[right] = -me
  sync memory
  call shmem_barrier_all()
  call check(inbox == -left, 'a barrier after SYNC MEMORY')

#ifdef WITH_MPI
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call check(rank == me - 1, 'image 1 is rank 0')
  ! The other images are in MPI by now, and must still answer.
  if (me == 1) own = inbox[images]
  call mpi_allreduce(me, total, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
  call check(total == images * (images + 1) / 2, 'a collective of MPI')
  call mpi_finalize(error)
#endif
end program
