// The hooks run within this operator new, while it holds its lock.
#include <shmem.h>

#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace {

std::mutex mutex;
size_t allocated = 0;

void work() {
  for (size_t size = 1; size < 2000; ++size) std::vector<char>(size).clear();
}

}  // namespace

void* operator new(size_t bytes) {
  const std::lock_guard lock(mutex);
  allocated += bytes;
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*bytes*/) noexcept { std::free(block); }

int main() {
  shmem_init();
  std::thread other(work);
  work();
  other.join();
  shmem_finalize();
  return allocated != 0 ? 0 : 1;
}
