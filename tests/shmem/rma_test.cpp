#include <gtest/gtest.h>
#include <shmem.h>

#include <array>

#include "call.h"
#include "types.h"

namespace pgas::test {
namespace {

constexpr size_t kGuards = 3;
constexpr int kClobberSeed = -2;

// Element k of block b moves from source[b * source_stride + k] to dest[b * dest_stride + k].
struct Shape {
  ptrdiff_t dest_stride;
  ptrdiff_t source_stride;
  size_t block_size;
  size_t blocks;

  static Shape contiguous(size_t count) { return {1, 1, 1, count}; }
};

enum class Direction { kPut, kGet };

// One transfer on every member, with the next member. Its local end is private memory.
template <class T>
class Transfer {
 public:
  Transfer(const Scene& scene, Direction direction, Shape shape)
      : scene_(scene),
        direction_(direction),
        source_count_(shape.blocks * shape.source_stride),
        expected_(samples<T>(shape.blocks * shape.dest_stride + 2 * kGuards, kGuardSeed)),
        local_(std::max(source_count_, expected_.size())),
        dest_(direction == Direction::kPut ? scene.dest<T>() : local_.data()),
        source_(direction == Direction::kPut ? local_.data() : scene.source<T>()) {
    fill_samples(dest_, expected_.size(), kGuardSeed);
    fill_samples(source_, source_count_, scene.rank);
    const int origin = direction == Direction::kPut ? scene.previous() : scene.next();
    for (size_t block = 0; block < shape.blocks; ++block) {
      for (size_t k = 0; k < shape.block_size; ++k) {
        expected_[kGuards + block * shape.dest_stride + k] =
            sample<T>(origin, block * shape.source_stride + k);
      }
    }
    scene.barrier();
  }

  [[nodiscard]] T* dest() const { return dest_ + kGuards; }
  [[nodiscard]] const T* source() const { return source_; }

  // Uses the local end at the first moment that the standard allows.
  void verify(std::string_view name, bool nonblocking) {
    if (nonblocking) scene_.quiet();
    if (direction_ == Direction::kGet) {
      expect_elements(name, dest_, expected_);
      scene_.barrier();
    } else {
      fill_samples(source_, source_count_, kClobberSeed);
      scene_.barrier();
      expect_elements(name, dest_, expected_);
    }
  }

 private:
  const Scene& scene_;
  Direction direction_;
  size_t source_count_;
  std::vector<T> expected_;
  std::vector<T> local_;
  T* dest_;
  T* source_;
};

template <class T>
void check_copy(const Scene& scene, auto call, Direction direction, size_t count) {
  Transfer<T> transfer(scene, direction, Shape::contiguous(count));
  call(scene, transfer.dest(), transfer.source(), count, scene.next());
  transfer.verify(call.name, call.nonblocking());
}

Direction direction_of(std::string_view name) {
  return name.find("put") != std::string_view::npos ? Direction::kPut : Direction::kGet;
}

template <class T>
void check_contiguous(const Scene& scene, auto call) {
  call(scene, nullptr, nullptr, 0, scene.next());
  for (const size_t count : {1, 37}) check_copy<T>(scene, call, direction_of(call.name), count);
}

template <class T>
void check_strided(const Scene& scene, auto call) {
  for (const Shape& shape : {Shape{3, 2, 1, 7}, Shape{1, 4, 1, 5}}) {
    Transfer<T> transfer(scene, direction_of(call.name), shape);
    call(scene, transfer.dest(), transfer.source(), shape.dest_stride, shape.source_stride,
         shape.blocks, scene.next());
    transfer.verify(call.name, false);
  }
}

template <class T>
void check_shape(const Scene& scene, auto call, Shape shape) {
  Transfer<T> transfer(scene, direction_of(call.name), shape);
  call(scene, transfer.dest(), transfer.source(), shape.dest_stride, shape.source_stride,
       shape.block_size, shape.blocks, scene.next());
  transfer.verify(call.name, false);
}

template <class T>
void check_blocks(const Scene& scene, auto call) {
  check_shape<T>(scene, call, {7, 5, 3, 4});
}

template <class T>
void check_p(const Scene& scene, auto call) {
  Transfer<T> transfer(scene, Direction::kPut, Shape::contiguous(1));
  call(scene, transfer.dest(), *transfer.source(), scene.next());
  transfer.verify(call.name, false);
}

template <class T>
void check_g(const Scene& scene, auto call) {
  Transfer<T> transfer(scene, Direction::kGet, Shape::contiguous(1));
  *transfer.dest() = call(scene, transfer.source(), scene.next());
  transfer.verify(call.name, false);
}

TEST(Rma, PWritesOneElement) {
  for_each_route([](const Scene& scene) { RMA_TYPES(TYPED_CTX, p, check_p); });
}

TEST(Rma, GReadsOneElement) {
  for_each_route([](const Scene& scene) { RMA_TYPES(TYPED_CTX, g, check_g); });
}

TEST(Rma, PutFreesItsSourceOnReturn) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, put, check_contiguous);
    SIZES_AND_MEM(SIZED_CTX, put, , check_contiguous);
  });
}

TEST(Rma, GetHasTheDataOnReturn) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, get, check_contiguous);
    SIZES_AND_MEM(SIZED_CTX, get, , check_contiguous);
  });
}

TEST(Rma, NonblockingPutIsCompletedByQuiet) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, put_nbi, check_contiguous);
    SIZES_AND_MEM(SIZED_CTX, put, _nbi, check_contiguous);
  });
}

TEST(Rma, NonblockingGetIsCompletedByQuiet) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, get_nbi, check_contiguous);
    SIZES_AND_MEM(SIZED_CTX, get, _nbi, check_contiguous);
  });
}

TEST(Rma, StridedTransfersLeaveTheGapsAlone) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, iput, check_strided);
    RMA_TYPES(TYPED_CTX, iget, check_strided);
    SIZES(SIZED_CTX, iput, , check_strided);
    SIZES(SIZED_CTX, iget, , check_strided);
  });
}

TEST(Rma, BlockStridedTransfersLeaveTheGapsAlone) {
  for_each_route([](const Scene& scene) {
    RMA_TYPES(TYPED_CTX, ibput, check_blocks);
    RMA_TYPES(TYPED_CTX, ibget, check_blocks);
    SIZES(SIZED_CTX, ibput, , check_blocks);
    SIZES(SIZED_CTX, ibget, , check_blocks);
  });
}

TEST(Rma, BlocksMayBeEmptySingleAdjacentLongOrMany) {
  for_each_world([](const Scene& scene) {
    for (const Shape& shape : {Shape{4, 4, 2, 0}, Shape{4, 4, 0, 3}, Shape{3, 2, 1, 6},
                               Shape{4, 4, 4, 5}, Shape{4, 9, 4, 5}, Shape{9, 4, 4, 5},
                               Shape{30'011, 30'000, 29'999, 3}, Shape{3, 5, 2, 300}}) {
      check_shape<uint32_t>(scene, CALL(uint32_ibput), shape);
      check_shape<uint32_t>(scene, CALL(uint32_ibget), shape);
    }
  });
}

TEST(Rma, StridedTransferOfNothingTakesNullPointers) {
  for_each_world([](const Scene& scene) {
    Transfer<int> transfer(scene, Direction::kPut, Shape::contiguous(0));
    shmem_int_iput(transfer.dest(), nullptr, 2, 3, 0, scene.next());
    shmem_int_iput(nullptr, nullptr, 2, 3, 0, scene.next());
    shmem_int_iget(transfer.dest(), nullptr, 2, 3, 0, scene.next());
    transfer.verify("shmem_int_iput", false);
  });
}

// The guards leave the symmetric end of a put at an odd address.
TEST(Rma, BytesMoveAtEverySizeNearAPowerOfTwo) {
  for_each_world([](const Scene& scene) {
    for (size_t power = 2; power <= size_t{1} << 20; power *= power < 4096 ? 2 : 16) {
      for (const size_t bytes : {power - 1, power, power + 1}) {
        check_copy<uint8_t>(scene, CALL(putmem), Direction::kPut, bytes);
        check_copy<uint8_t>(scene, CALL(getmem), Direction::kGet, bytes);
      }
    }
    check_copy<uint8_t>(scene, CALL(putmem_nbi), Direction::kPut, 300'001);
    check_copy<uint8_t>(scene, CALL(getmem_nbi), Direction::kGet, 300'001);
  });
}

TEST(Rma, EveryPeReachesEveryPeAndItself) {
  for_each_route([](const Scene& scene) {
    long* slots = scene.dest<long>();
    for (int peer = 0; peer < scene.size(); ++peer) {
      CTX_CALL(long_p)(scene, &slots[scene.rank], sample<long>(peer, scene.rank), peer);
    }
    scene.barrier();
    expect_elements("own slots", slots, samples<long>(scene.size(), scene.rank));
    for (int peer = 0; peer < scene.size(); ++peer) {
      EXPECT_EQ(CTX_CALL(long_g)(scene, &slots[scene.next()], peer),
                sample<long>(peer, scene.next()));
    }
  });
}

TEST(Rma, OneCallMayMixHeapAndStaticMemory) {
  constexpr size_t kCount = 20;
  const Symmetric<int> heap(Memory::kHeap, kCount);
  const Symmetric<int> global(Memory::kStatic, kCount);
  fill_samples(heap.data(), kCount, shmem_my_pe());
  shmem_int_put(global.data(), heap.data(), kCount, next_pe());
  shmem_barrier_all();
  expect_elements("put", global.data(), samples<int>(kCount, previous_pe()));

  std::fill_n(heap.data(), kCount, 0);
  shmem_int_get(heap.data(), global.data(), kCount, next_pe());
  expect_elements("get", heap.data(), samples<int>(kCount, shmem_my_pe()));
}

TEST(Rma, InitializedGlobalsKeepTheirValuesAndCanBeWritten) {
  static std::array<int, 3> values = {11, 22, 33};
  EXPECT_EQ(shmem_int_g(&values[1], next_pe()), 22);
  shmem_int_p(&values[1], 100 + shmem_my_pe(), next_pe());
  shmem_barrier_all();
  expect_elements("values", values.data(), {11, 100 + previous_pe(), 33});
}

TEST(Rma, ConstantGlobalsCanBeRead) {
  static const std::array<long, 5> primes = {2, 3, 5, 7, 11};
  std::array<long, 5> copy{};
  shmem_long_get(copy.data(), primes.data(), copy.size(), next_pe());
  EXPECT_EQ(copy, primes);
  EXPECT_EQ(shmem_long_g(&primes[3], next_pe()), 7);
  shmem_long_iget(copy.data(), primes.data(), 1, 2, 3, next_pe());
  expect_elements("iget", copy.data(), {2, 5, 11, 7, 11});
}

// A constant that holds an address lies in pages that the loader writes and then protects.
TEST(Rma, RelocatedConstantsCanBeRead) {
  struct Entry {
    const char* name;
    long value;
  };
  static const Entry entry = {"answer", 42};
  EXPECT_EQ(shmem_long_g(&entry.value, next_pe()), 42);
}

}  // namespace
}  // namespace pgas::test
