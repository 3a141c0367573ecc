// Puts and gets with a request, and callbacks on any request.
#include <shmemx.h>

#include <atomic>

#include "messages/messaging.h"

namespace pgas::test {
namespace {

using Sequel = std::function<void(pgas_status, const pgas_receipt*)>;

void then(pgas_request request, Sequel sequel) {
  const pgas_callback run = [](pgas_status status, const pgas_receipt* receipt, void* user) {
    (*std::unique_ptr<Sequel>(static_cast<Sequel*>(user)))(status, receipt);
  };
  EXPECT_OK(pgas_on_complete(&request, run, new Sequel(std::move(sequel))));
  EXPECT_EQ(request, nullptr);
}

void run_callbacks_until(const std::function<bool()>& done) {
  for (pgas_request none = nullptr; !done();) EXPECT_OK(pgas_test(&none, nullptr));
}

TEST(Put, IsVisibleOnceItsRequestIsDone) {
  for_each_memory([](Memory memory) {
    for (const size_t bytes : {size_t{1}, size_t{8}, size_t{5000}, sized(kLongestPattern)}) {
      const Symmetric<std::byte> dest(memory, bytes + 1, kUntouched);
      pgas_request request = nullptr;
      shmemx_put_nb(dest.data(), pattern(shmem_my_pe()), bytes, next_pe(), &request);
      EXPECT_OK(pgas_wait(&request, nullptr));
      shmem_sync_all();  // Unlike a barrier, it completes nothing.
      EXPECT_TRUE(has_pattern(dest.data(), bytes, previous_pe()));
      EXPECT_EQ(dest[bytes], kUntouched);
    }
  });
}

TEST(Get, HasArrivedOnceItsRequestIsDone) {
  constexpr size_t kPiece = 1000;
  const size_t pieces = sized(300);
  const Symmetric<std::byte> source(Memory::kHeap, pieces * kPiece);
  std::copy_n(pattern(shmem_my_pe()), pieces * kPiece, source.data());
  shmem_barrier_all();

  std::vector<std::byte> dest(pieces * kPiece);
  std::vector<pgas_request> requests(pieces);
  for (size_t i = 0; i < pieces; ++i) {
    shmemx_get_nb(&dest[i * kPiece], &source[i * kPiece], kPiece, next_pe(), &requests[i]);
  }
  for (size_t i = pieces; i-- > 0;) {
    EXPECT_OK(pgas_wait(&requests[i], nullptr));
    EXPECT_TRUE(
        std::equal(&dest[i * kPiece], &dest[i * kPiece] + kPiece, pattern(next_pe()) + i * kPiece));
  }
}

TEST(Get, HasArrivedAfterWhateverImpliesAQuiet) {
  static long lock = 0;
  const size_t bytes = sized(kLongestPattern);
  const Symmetric<std::byte> source(Memory::kHeap, bytes, kUntouched);
  void* block = nullptr;
  const std::vector<std::function<void()>> calls{
      [] { shmem_quiet(); },      [] { shmem_barrier_all(); },     [&] { block = shmem_malloc(8); },
      [&] { shmem_free(block); }, [] { shmem_clear_lock(&lock); },
  };
  for (const auto& call : calls) {
    std::vector<std::byte> dest(bytes);
    if (&call == &calls.back()) shmem_set_lock(&lock);
    pgas_request request = nullptr;
    shmemx_get_nb(dest.data(), source.data(), bytes, next_pe(), &request);
    call();
    EXPECT_EQ(dest.back(), kUntouched) << "call " << &call - calls.data();
    EXPECT_TRUE(is_untouched(dest.data(), bytes));
    EXPECT_OK(pgas_test(&request, nullptr));
  }
}

TEST(Transfer, OfNothingYieldsANullRequest) {
  auto* request = reinterpret_cast<pgas_request>(uintptr_t{8});
  shmemx_put_nb(nullptr, nullptr, 0, next_pe(), &request);
  EXPECT_EQ(request, nullptr);
}

TEST(Callback, RunsOnceAndNotInsideTheCallThatSetsIt) {
  int runs = 0;
  then(nullptr, [&](pgas_status status, const pgas_receipt* receipt) {
    EXPECT_OK(status);
    EXPECT_EQ(receipt, nullptr);
    ++runs;
  });
  EXPECT_EQ(runs, 0);
  shmem_barrier_all();
  shmem_barrier_all();
  EXPECT_EQ(runs, 1);
}

TEST(Callback, MayStartTheNextTransfer) {
  const Symmetric<int> link(Memory::kHeap, 1, next_pe());
  const int wanted = 3 * shmem_n_pes() + 1;
  int at = shmem_my_pe();
  int hops = 0;
  std::function<void()> hop = [&] {
    pgas_request request = nullptr;
    shmemx_get_nb(&at, link.data(), sizeof at, at, &request);
    then(request, [&](pgas_status, const pgas_receipt*) {
      if (++hops < wanted) hop();
    });
  };
  hop();
  run_callbacks_until([&] { return hops == wanted; });
  EXPECT_EQ(at, next_pe());
}

TEST(Callback, OfAReceiveGetsItsStatusAndReceipt) {
  const Channel channel;
  std::array<std::byte, 4> room{};
  pgas_request request = nullptr;
  EXPECT_OK(pgas_recv_nb(channel, PGAS_ANY_PE, 0, kAnyTag, room.data(), room.size(), &request));
  bool ran = false;
  then(request, [&](pgas_status status, const pgas_receipt* receipt) {
    EXPECT_EQ(status, PGAS_ERR_TRUNCATED);
    ASSERT_NE(receipt, nullptr);
    EXPECT_EQ(std::tuple(receipt->source, receipt->tag, receipt->bytes),
              std::tuple(previous_pe(), 9U, 6U));
    ran = true;
  });
  EXPECT_OK(pgas_send(channel, next_pe(), 9, pattern(1), 6));
  channel.progress_until([&] { return ran; });
  EXPECT_TRUE(has_pattern(room.data(), room.size(), 1));
}

TEST(Callback, MayNotWait) {
  bool ran = false;
  then(nullptr, [&](pgas_status, const pgas_receipt*) {
    pgas_request none = nullptr;
    EXPECT_EQ(pgas_wait(&none, nullptr), PGAS_ERR_STATE);
    ran = true;
  });
  run_callbacks_until([&] { return ran; });
}

TEST(Callback, NeedsARequestAndAFunction) {
  pgas_request none = nullptr;
  EXPECT_EQ(pgas_on_complete(&none, nullptr, nullptr), PGAS_ERR_ARGUMENT);
  EXPECT_EQ(pgas_on_complete(
                nullptr, [](pgas_status, const pgas_receipt*, void*) {}, nullptr),
            PGAS_ERR_ARGUMENT);
}

TEST(Threads, RunCallbacksOneAtATime) {
  constexpr int kThreads = 4;
  const int each = sized(300);
  const Symmetric<long> source(Memory::kHeap, 1, 7);
  long sum = 0;
  std::atomic<int> inside = 0;
  run_threads(kThreads, [&](int) {
    for (int round = 0; round < each; ++round) {
      long value = 0;
      std::atomic<bool> ran = false;
      pgas_request request = nullptr;
      shmemx_get_nb(&value, source.data(), sizeof value, next_pe(), &request);
      then(request, [&](pgas_status, const pgas_receipt*) {
        EXPECT_EQ(++inside, 1);
        sum += value;
        --inside;
        ran = true;
      });
      run_callbacks_until([&] { return ran || (sched_yield(), false); });
    }
  });
  EXPECT_EQ(sum, 7L * kThreads * each);
}

}  // namespace
}  // namespace pgas::test
