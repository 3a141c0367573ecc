// NOLINTBEGIN(readability-identifier-naming): the names are MPI's.
int PMPI_Initialized(int* answer) {
  *answer = 1;
  return 0;
}

// By this name the library knows MPICH.
int MPIR_Dup_fn;

int PMPI_Comm_size(int communicator, int* size) {
  (void)communicator;
  *size = 3;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
