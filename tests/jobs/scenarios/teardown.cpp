// teardown STATUS PE FAULT: PE 1 calls shmem_global_exit while PE 0 computes and PE 2 waits. All
// hold output that is not flushed, and on PE a static object's destructor has the FAULT.
#include <shmem.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>

#include "require.h"

namespace {

std::ofstream stream;

// Made after the stream, and so destroyed before it.
struct Faulty {
  ~Faulty() {
    if (fault == "crash") std::raise(SIGSEGV);
    if (fault == "abort") std::abort();
    if (fault == "exit") std::exit(9);
    while (fault == "hang") pause();
  }
  std::string fault;
} faulty;

}  // namespace

int main(int argc, char** argv) {
  REQUIRE(argc == 4);
  shmem_init();
  const int me = shmem_my_pe();
  if (me == std::atoi(argv[2])) faulty.fault = argv[3];
  stream.open("stream" + std::to_string(me));
  stream << "stream of " << me << '\n';
  FILE* file = fopen(("file" + std::to_string(me)).c_str(), "w");
  REQUIRE(stream.good() && file != nullptr);
  fprintf(file, "file of %d\n", me);
  printf("output of %d\n", me);
  shmem_barrier_all();
  if (me == 1) shmem_global_exit(std::atoi(argv[1]));
  if (me == 2) shmem_barrier_all();
  for (volatile unsigned steps = 0;;) steps = steps + 1;
}
