// `cxx SCENE [mended]`: as the scenes in C, through the C++ interface.
#include <algorithm>
#include <cstdio>
#include <future>
#include <pgas/pgas.hpp>
#include <string_view>

#define RACY(...) (std::printf("%d\n", __LINE__), std::fflush(stdout), __VA_ARGS__)

int main(int argc, char** argv) {
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, nullptr);
  {
    const pgas::job job;
    const std::string_view scene = argv[1];
    const bool mended = argc > 2;
    const int me = pgas::my_pe();
    pgas::symmetric<long> words(4);
    pgas::array<long> numbers(6);
    pgas::team::world().barrier();

    if (scene == "pointer") {
      if (me == 0) RACY(words.on(2)[1] = 1);
      if (mended) pgas::team::world().barrier();
      if (me == 2) RACY(std::fill_n(&words[0], 4, 2));
    } else if (scene == "remote_call" && me == 0) {
      auto done = pgas::rpc(
          1, [](pgas::ptr<long> word) { RACY(*word.local() = 1); }, words.on(1));
      if (mended) done.get();
      RACY(shmem_long_g(&words[0], 1));
      if (!mended) done.get();
    } else if (scene == "future" && me == 0) {
      auto done =
          std::async(std::launch::async, [&] { RACY(shmem_long_get(&words[0], &words[1], 1, 1)); });
      if (mended) done.wait();
      RACY(words[0] = 2);
    } else if (scene == "update_and_read") {
      if (me == 0) RACY(numbers[5] += 1);
      mended ? pgas::quiesce() : shmem_sync_all();  // A sync does not complete the update.
      if (me == 1) RACY(numbers.gather({4, 5}).get());
    } else if (scene == "write_and_local") {
      if (me == 0) RACY(numbers[5] = 1);
      if (mended) pgas::quiesce();
      if (me == 2) RACY(numbers.local()[1] = 2);
    }
    pgas::team::world().barrier();
  }
  shmem_finalize();
}
