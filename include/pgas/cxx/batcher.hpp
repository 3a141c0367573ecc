// Gathers the operations on a map or a set into one message for each owner.
//
// A batch is a remote call whose last argument is a series of *runs*. A run is the name of a
// server, a count, and that many records for the server to read.
#pragma once

#include <pgas/am.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "archives.hpp"
#include "calls.hpp"
#include "container.hpp"
#include "statement.hpp"

namespace pgas::detail {

// While one lives, this thread is in a call on a map or a set that waits only for room.
class [[gnu::visibility("default")]] WaitForRoom {
 public:
  WaitForRoom() noexcept { ++depth_; }
  WaitForRoom(const WaitForRoom&) = delete;
  WaitForRoom& operator=(const WaitForRoom&) = delete;
  ~WaitForRoom() { --depth_; }

  static bool is_under_way() noexcept { return depth_ != 0; }

 private:
  static inline constinit thread_local int depth_ = 0;
};

class Batcher : public ContainerState {
 public:
  // Executes `count` records at their owner.
  using Server = void(Batcher& owner, int source, Reader& in, uint32_t count);

  using ContainerState::ContainerState;

  // The high bits of a hash choose the owner, which leaves the low ones for its table.
  size_t owner_of(uint64_t hash) const noexcept { return (hash >> 32) * batches_.size() >> 32; }
  int pe_of(size_t rank) const noexcept { return members().pe(static_cast<int>(rank)); }

  // Has `write` add a record to the batch for `rank`. It waits only for room.
  template <Server* Serve>
  void append(const char* call, size_t rank, auto write) {
    auto lock = lock_if_threaded(held_mutex);
    Batch& batch = batches_[rank];
    if (batch.server != Serve) [[unlikely]] {
      static const FunctionName name(Serve);
      start_run(rank, Serve, name);
    }
    Writer& message = *batch.message;
    const size_t before = message.bytes().size();
    try {
      write(message);
    } catch (...) {
      message.truncate(before);
      throw;
    }
    ++batch.count;
    if (message.bytes().size() + batch.sent_unwaited >= send_from_) [[unlikely]]
      send_and_wait(call, rank, std::move(lock));
  }

  // An rpc that follows the records for `rank`.
  template <class... Values>
  auto ask(const char* call, size_t rank, const Values&... values) {
    if (auto lock = lock_if_threaded(held_mutex); batches_[rank].server != nullptr) {
      send_and_wait(call, rank, std::move(lock));
    }
    const Statement statement(call);
    const WaitForRoom waiting;
    return rpc(pe_of(rank), values...);
  }

 private:
  // A little below the default eager limit, so that the record which fills a batch still fits.
  static constexpr size_t kMostBytes = 16000;

  struct Batch {
    Server* server = nullptr;  // Of the last run. Null while the batch is empty.
    uint32_t count = 0;
    size_t count_at = 0;
    size_t sent_unwaited = 0;   // Bytes that have left since this PE last waited for room.
    size_t sent_unchecked = 0;  // Bytes that have left since it last heeded the owner's backlog.
    std::unique_ptr<Writer> message;
  };

  // All batches together have up to 8 MiB, until each is as short as is worth sending.
  size_t full_bytes() const noexcept {
    return std::clamp<size_t>((size_t{8} << 20) / batches_.size(), 900, kMostBytes);
  }

  // Executes the runs of a batch.
  virtual void serve(int source, std::span<const std::byte> runs) noexcept = 0;

  static void serve_batch(int source, const std::byte* start, size_t bytes) noexcept {
    Reader in(start, bytes);
    const ContainerClaim claim(in);
    static_cast<Batcher&>(claim.state()).serve(source, std::span(start, bytes).subspan(sizeof(Id)));
  }

  [[gnu::noinline]] void start_run(size_t rank, Server* server, const FunctionName& name) {
    static const FunctionName batch_server(&serve_batch);
    Batch& batch = batches_[rank];
    if (batch.server != nullptr) {
      end_run(batch);
    } else {
      if (batch.message == nullptr) batch.message = std::make_unique<Writer>();
      if (runtime.debug_modes == 0) hold(static_cast<int>(rank));
      (*batch.message)(batch_server, id());
    }
    (*batch.message)(name, uint32_t());
    batch.server = server;
    batch.count = 0;
    batch.count_at = batch.message->bytes().size() - sizeof batch.count;
  }

  static void end_run(const Batch& batch) noexcept {
    std::memcpy(&batch.message->bytes()[batch.count_at], &batch.count, sizeof batch.count);
  }

  // Readies the message for sending.
  void seal(Batch& batch) noexcept {
    end_run(batch);
    count_sent();
    batch.server = nullptr;
  }

  // It runs in a handler, where a send copies its message and never waits.
  void send_held(int rank) noexcept final {
    Batch& batch = batches_[static_cast<size_t>(rank)];
    if (batch.server == nullptr) return;
    seal(batch);
    send("pgas::map or pgas::set", members().pe(rank), runtime.call_handler, *batch.message);
    batch.sent_unwaited += batch.message->bytes().size();
    batch.message->truncate(0);
  }

  // The batch takes its place in the order of messages under the lock. The wait comes after that,
  // as it runs functions, which may add records too.
  [[gnu::noinline]] void send_and_wait(const char* call, size_t rank,
                                       std::unique_lock<std::mutex> lock) noexcept {
    const Statement statement(call);
    const int pe = pe_of(rank);
    Batch& batch = batches_[rank];
    seal(batch);
    std::unique_ptr<Writer> message = std::exchange(batch.message, std::move(spare_));
    const auto bytes = message->bytes();
    batch.sent_unchecked += std::exchange(batch.sent_unwaited, 0) + bytes.size();
    const bool checks_backlog = batch.sent_unchecked >= 4 * full_bytes();
    if (checks_backlog) batch.sent_unchecked = 0;
    pgas_request request = nullptr;
    require_sent(call, pe,
                 pgas_am_send_nb(runtime.channel, pe, runtime.call_handler, nullptr, 0,
                                 bytes.data(), bytes.size(), &request));
    lock = {};

    const WaitForRoom waiting;
    // Only a blocking send heeds the backlog of a receiver that takes messages and runs none.
    if (checks_backlog) post(pe, [] {});
    if (pgas_wait(&request, nullptr) == PGAS_ERR_STATE && request != nullptr) {
      // The caller is a handler.
      const auto free = [](pgas_status, const pgas_receipt*, void* sent) {
        delete static_cast<Writer*>(sent);
      };
      pgas_on_complete(&request, free, message.release());
      return;
    }
    try_progress(call);
    if (bytes.size() > 2 * kMostBytes) return;  // A large value does not keep its buffer.
    message->truncate(0);
    lock = lock_if_threaded(held_mutex);
    spare_ = std::move(message);
  }

  std::vector<Batch> batches_ = std::vector<Batch>(static_cast<size_t>(members().size()));
  // A debugging mode must see each operation at its own line.
  size_t send_from_ = runtime.debug_modes != 0 ? 0 : full_bytes();
  std::unique_ptr<Writer> spare_;
};

}  // namespace pgas::detail
