// A mistake that reaches the library through the C++ headers.
#include <cstdio>
#include <pgas/pgas.hpp>

int main() {
  const pgas::job job;
  const pgas::symmetric<long> array(4);
  std::printf("%d\n", __LINE__ + 2);
  std::fflush(stdout);
  pgas::atomic_ref(array.on(0) + 4).fetch_add(1);
}
