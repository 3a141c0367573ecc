// One member's view of an array: where all the parts are, and the operations that reach them.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "container.hpp"
#include "distribution.hpp"
#include "program_order.hpp"
#include "ptr.hpp"
#include "type_name.hpp"

namespace pgas::detail {

// The type as shmemx_scatter_update() names it, or 0 if that call cannot update it.
template <class T>
constexpr int update_type() noexcept {
  constexpr bool kIsSigned = std::is_signed_v<T>;
  if (std::is_same_v<T, float>) return SHMEMX_FLOAT;
  if (std::is_same_v<T, double>) return SHMEMX_DOUBLE;
  switch (std::is_integral_v<T> ? sizeof(T) : 0) {
    case 1:
      return kIsSigned ? SHMEMX_INT8 : SHMEMX_UINT8;
    case 2:
      return kIsSigned ? SHMEMX_INT16 : SHMEMX_UINT16;
    case 4:
      return kIsSigned ? SHMEMX_INT32 : SHMEMX_UINT32;
    case 8:
      return kIsSigned ? SHMEMX_INT64 : SHMEMX_UINT64;
    default:
      return 0;
  }
}

// Indices have been checked.
template <class T>
class ArrayState final : public ContainerState {
 public:
  static constexpr const char* kConstructor = "pgas::array";
  static constexpr const char* kDestructor = "pgas::~array";

  // Collective.
  ArrayState(const Layout& layout, const team& members)
      : ContainerState(kConstructor, members,
                       "making an array<" + name_of_type<T>() + "> of " +
                           std::to_string(layout.size()) + " elements in blocks of " +
                           std::to_string(layout.block())),
        layout_(layout),
        rank_(static_cast<size_t>(members.rank())),
        own_size_(layout.part_size(rank_)),
        parts_(layout.ranks()),
        own_(allocate()) {
    std::uninitialized_value_construct_n(own_.get(), own_size_);
    find_parts();
  }

  const Layout& layout() const noexcept { return layout_; }
  size_t rank() const noexcept { return rank_; }
  size_t own_size() const noexcept { return own_size_; }
  int pe_of(size_t rank) const noexcept { return parts_[rank].pe; }

  // It shows this thread's earlier operations.
  std::span<T> own_part() noexcept {
    Part& part = parts_[rank_];
    send_batch(part);
    if (part.mapped == nullptr) [[unlikely]]
      complete_writes(part);
    return {own_.get(), own_size_};
  }

  // ---- Single elements ----

  T load(size_t index) noexcept {
    const auto [rank, offset] = layout_.locate(index);
    Part& part = parts_[rank];
    send_batch(part);
    if (part.mapped != nullptr) [[likely]]
      return part.mapped[offset];
    return load_by_call(part, offset);
  }

  void store(size_t index, const T& value) noexcept {
    const auto [rank, offset] = layout_.locate(index);
    Part& part = parts_[rank];
    send_batch(part);
    if (part.mapped != nullptr) [[likely]] {
      part.mapped[offset] = value;
    } else {
      store_by_call(part, offset, index, value);
      send_batch(part);  // As in between_batches().
    }
  }

  // Even a neighbour's updates wait in a batch, whose cache misses the library then overlaps.
  void update(int op, size_t index, T operand) noexcept {
    const auto [rank, offset] = layout_.locate(index);
    Part& part = parts_[rank];
    if (part.op != op && !open_batch(rank, op)) [[unlikely]]
      return update_alone(part, op, offset, operand);
    const size_t place = part.count;
    part.count = place + 1;
    part.offsets[place] = offset;
    part.operands[place] = operand;
    if (place + 1 == batch_length_) [[unlikely]]
      send_batch(part);
  }

  // ---- Many elements. The reads return false if they are over only after shmem_quiet(). ----

  // `checked` gives the index that an element of `indices` stands for.
  bool start_gather(T* dest, auto&& indices, auto checked) {
    const auto gather_chunks = [&] {
      std::array<Layout::Position, kChunk> chunk;
      const auto end = std::ranges::end(indices);
      for (auto index = std::ranges::begin(indices); index != end;) {
        size_t count = 0;
        for (; count < chunk.size() && index != end; ++index) {
          chunk[count++] = layout_.locate(checked(*index));
        }
        gather_chunk(std::exchange(dest, dest + count), std::span(chunk).first(count));
      }
    };
    return start_reads(gather_chunks);
  }

  bool start_get(std::span<T> dest, size_t first) noexcept {
    const auto get_pieces = [&] {
      for_each_piece(first, dest.size(), [&](const Part& part, const Layout::Piece& piece) {
        const shmemx_dimension blocks{piece.blocks, round_bytes(), bytes(piece.length)};
        pgas_request request = nullptr;
        shmemx_get_strided(&dest[piece.first - first], part.address + piece.start.offset,
                           piece.length * sizeof(T), &blocks, 1, part.pe, &request);
        release(request);
      });
    };
    return start_reads(get_pieces);
  }

  void put(size_t first, std::span<const T> source) noexcept {
    const auto put_pieces = [&] {
      for_each_piece(first, source.size(), [&](const Part& part, const Layout::Piece& piece) {
        const shmemx_dimension blocks{piece.blocks, bytes(piece.length), round_bytes()};
        shmemx_put_strided(part.address + piece.start.offset, &source[piece.first - first],
                           piece.length * sizeof(T), &blocks, 1, part.pe, nullptr);
      });
    };
    between_batches(
        [&] { is_all_mapped_ ? put_pieces() : ProgramOrder::own().store_range(put_pieces); });
  }

  // Makes this thread's earlier operations visible to the functions that it sends next.
  void complete_operations() noexcept {
    send_all_held();
    shmem_quiet();
  }

 private:
  static constexpr int kNoOp = 0;
  static constexpr size_t kChunk = 128;  // Elements of a gather.

  struct alignas(64) Part {
    // The batch of updates. Its operator is kNoOp while it is empty.
    int op = kNoOp;
    int pe = 0;
    size_t count = 0;
    std::unique_ptr<size_t[]> offsets;
    std::unique_ptr<T[]> operands;

    T* mapped = nullptr;   // Null on other nodes, and under the debugging modes.
    T* address = nullptr;  // For the C calls.
  };

  struct Free {
    void operator()(T* block) const noexcept {
      if (!state->spans_the_job()) {
        if (state->lifetime().job_is_running()) shmemx_local_free(block);
      } else if (state->lifetime().ends_in_order()) {
        const Statement statement(kDestructor);
        shmem_free(block);
      }
    }

    const ContainerState* state;
  };

  // Only all PEs together can use the symmetric heap, which has the faster paths.
  std::unique_ptr<T, Free> allocate() {
    const size_t count = std::max<size_t>(spans_the_job() ? layout_.part_size(0) : own_size_, 1);
    const size_t size = count <= SIZE_MAX / sizeof(T) ? count * sizeof(T) : SIZE_MAX;
    constexpr size_t kAlignment = std::max<size_t>(alignof(T), 64);
    void* memory =
        spans_the_job() ? shmem_align(kAlignment, size) : shmemx_local_alloc(size, kAlignment);
    std::unique_ptr<T, Free> block(static_cast<T*>(memory), {this});
    if (spans_the_job() ? block == nullptr : members().reduce(block == nullptr, std::bit_or<>())) {
      throw std::bad_alloc();
    }
    return block;
  }

  void find_parts() {
    const ptr<T> own(own_.get(), my_pe());
    const auto all = spans_the_job() ? std::vector<ptr<T>>() : members().allgather(own);
    for (size_t rank = 0; rank < parts_.size(); ++rank) {
      Part& part = parts_[rank];
      part.pe = members().pe(static_cast<int>(rank));
      part.address = spans_the_job() ? own_.get() : all[rank].address();
      if (runtime.debug_modes == 0) part.mapped = static_cast<T*>(shmem_ptr(part.address, part.pe));
      is_all_mapped_ &= part.mapped != nullptr;
    }
  }

  // ---- Batches of updates ----

  // Threads would need a lock for a batch, and a debugging mode must see each update at its line.
  [[gnu::noinline]] bool open_batch(size_t rank, int op) noexcept {
    if (runtime.has_threads || runtime.debug_modes != 0) return false;
    Part& part = parts_[rank];
    if (part.mapped == nullptr) ProgramOrder::own().before_updates();
    send_batch(part);
    if (part.offsets == nullptr) {
      part.offsets = std::make_unique_for_overwrite<size_t[]>(batch_length_);
      part.operands = std::make_unique_for_overwrite<T[]>(batch_length_);
    }
    part.op = op;
    hold(static_cast<int>(rank));
    return true;
  }

  void send_held(int rank) noexcept override { send_batch(parts_[static_cast<size_t>(rank)]); }

  void send_batch(Part& part) noexcept {
    if constexpr (update_type<T>() != 0) {
      if (part.count == 0) [[likely]]
        return;
      send_updates(part, std::exchange(part.op, kNoOp), part.offsets.get(), part.operands.get(),
                   std::exchange(part.count, 0));
    }
  }

  [[gnu::noinline]] static void update_alone(const Part& part, int op, size_t offset,
                                             T operand) noexcept {
    const Statement statement("pgas::array::update");
    if (part.mapped == nullptr) ProgramOrder::own().before_updates();
    send_updates(part, op, &offset, &operand, 1);
  }

  [[gnu::noinline]] static void send_updates(const Part& part, int op, const size_t* offsets,
                                             const T* operands, size_t count) noexcept {
    shmemx_scatter_update(part.address, operands, offsets, count, update_type<T>(), op, part.pe,
                          nullptr);
    if (part.mapped == nullptr) ProgramOrder::own().after_updates();
  }

  // ---- Elements that loads and stores do not reach ----

  [[gnu::noinline]] static void complete_writes(const Part& part) noexcept {
    const Statement statement("pgas::array::local");
    shmem_pe_quiet(&part.pe, 1);
  }

  [[gnu::noinline]] static T load_by_call(const Part& part, size_t offset) noexcept {
    const Statement statement("pgas::array::read");
    shmem_pe_quiet(&part.pe, 1);
    std::array<std::byte, sizeof(T)> value;
    shmem_getmem(&value, part.address + offset, sizeof value, part.pe);
    return std::bit_cast<T>(value);
  }

  [[gnu::noinline]] static void store_by_call(const Part& part, size_t offset, size_t index,
                                              T value) noexcept {
    const Statement statement("pgas::array::write");
    ProgramOrder::own().store(
        index, [&] { shmem_putmem(part.address + offset, &value, sizeof value, part.pe); });
  }

  // ---- Many elements ----

  // While `start` waits, the yield hook may run a task that opens a batch. This thread's next
  // update must not join that one, which was opened before ProgramOrder knew of these calls.
  void between_batches(auto start) {
    send_all_held();
    start();
    send_all_held();
  }

  bool start_reads(auto start) {
    between_batches([&] { is_all_mapped_ ? start() : ProgramOrder::own().read(start); });
    return is_all_mapped_;
  }

  // The cache misses of the mapped elements overlap with each other, and with the calls. Sorting
  // the two kinds with no branch spares a misprediction for every other element.
  void gather_chunk(T* dest, std::span<const Layout::Position> chunk) const noexcept {
    std::array<uint8_t, kChunk> near;
    std::array<uint8_t, kChunk> far;
    size_t nears = 0;
    for (size_t each = 0; each < chunk.size(); ++each) {
      const T* mapped = parts_[chunk[each].rank].mapped;
      near[nears] = far[each - nears] = static_cast<uint8_t>(each);
      nears += mapped != nullptr ? 1 : 0;
    }
    const auto element = [&](size_t each) {
      return &parts_[chunk[each].rank].mapped[chunk[each].offset];
    };
    for (const size_t each : std::span(near).first(nears)) __builtin_prefetch(element(each));
    for (const size_t each : std::span(far).first(chunk.size() - nears)) {
      const Part& part = parts_[chunk[each].rank];
      shmem_getmem_nbi(dest + each, part.address + chunk[each].offset, sizeof(T), part.pe);
    }
    for (const size_t each : std::span(near).first(nears)) dest[each] = *element(each);
  }

  void for_each_piece(size_t first, size_t count, auto visit) const noexcept {
    layout_.for_each_piece(first, first + count, [&](const Layout::Piece& piece) {
      visit(parts_[piece.start.rank], piece);
    });
  }
  static ptrdiff_t bytes(size_t elements) noexcept {
    return static_cast<ptrdiff_t>(elements * sizeof(T));
  }
  ptrdiff_t round_bytes() const noexcept { return bytes(layout_.block() * layout_.ranks()); }

  Layout layout_;
  // All batches together have up to 256 Ki updates, until each is as short as is worth sending.
  size_t batch_length_ = std::clamp<size_t>((size_t{1} << 18) / layout_.ranks(), 32, 1024);
  size_t rank_;
  size_t own_size_;
  std::vector<Part> parts_;
  std::unique_ptr<T, Free> own_;
  bool is_all_mapped_ = true;
};

}  // namespace pgas::detail
