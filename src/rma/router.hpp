#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "core/atomic.hpp"
#include "core/placement.hpp"
#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"
#include "net/transport.hpp"
#include "rma/strided.hpp"

namespace pgas {

class FinalizeWatch;

// When an operation is finished with its local buffer.
enum class LocalCompletion { kOnReturn, kAtQuiet };

// Picks the path to each peer: loads and stores where its memory is mapped, a transport where it
// is not. Everything above is written against this, and never asks which it was.
//
// A PE number is valid here, and a byte count is not zero.
class Router final : public Progress {
 public:
  struct Transports {
    // To the unmapped memory of PEs on this node. It finishes each operation before it returns.
    Transport* node = nullptr;
    Network* network = nullptr;  // To other nodes.
  };

  Router(int pe, int n_pes, const Placement& placement, const AddressMap& addresses,
         Waiter& waiter) noexcept
      : pe_(pe), n_pes_(n_pes), placement_(placement), addresses_(addresses), waiter_(waiter) {}

  void attach(Transports transports);

  // These two only while no thread is in the library.
  void set_finalize_watch(FinalizeWatch* watch) noexcept { finalize_watch_ = watch; }
  // A network's quiet leaves out the gets that have a completion. `complete` waits for those.
  void extend_quiet(std::function<void()> complete) noexcept {
    complete_requested_ = std::move(complete);
  }

  int pe() const noexcept { return pe_; }
  int n_pes() const noexcept { return n_pes_; }
  const AddressMap& addresses() const noexcept { return addresses_; }
  Waiter& waiter() const noexcept { return waiter_; }
  const Placement& placement() const noexcept { return placement_; }
  FinalizeWatch* finalize_watch() const noexcept { return finalize_watch_; }
  bool has_network() const noexcept { return transports_.network != nullptr; }
  bool on_this_node(int pe) const noexcept { return addresses_.wake_word(pe) != nullptr; }

  void put(int pe, Location dest, const void* source, size_t bytes,
           LocalCompletion settle = LocalCompletion::kOnReturn);
  void get(int pe, void* dest, Location source, size_t bytes,
           LocalCompletion settle = LocalCompletion::kOnReturn);
  void put_strided(int pe, Location dest, const void* source, const Strides& shape);
  void get_strided(int pe, void* dest, Location source, const Strides& shape);

  // The network's fast path, as in Network. `pe` may be any number.
  [[gnu::always_inline]] bool put_at_once(int pe, Location dest,
                                          std::span<const std::byte> source) const {
    return static_cast<unsigned>(pe) < networked_pes_ && !on_this_node(pe) &&
           transports_.network->put_at_once(pe, dest, source);
  }

  void close_fast_path() noexcept { networked_pes_ = 0; }

  // These wait at most for room in a transport. The last is for this PE's puts and atomics.
  void start_put(int pe, Location dest, const void* source, size_t bytes, Completion& completion);
  void start_get(int pe, void* dest, Location source, size_t bytes, Completion& completion);
  void start_quiet(int pe, Completion& completion) {
    if (!on_this_node(pe)) transports_.network->start_quiet(pe, completion);
  }

  // Returns false, having done nothing, if the update would gain nothing from waiting for others.
  bool batch(int pe, const Update& update) {
    if (!batches_ || update.bytes.size() > Update::kMostBytes || on_this_node(pe)) return false;
    waiter_.poll_until([&] { return transports_.network->batch(pe, update); });
    return true;
  }

  // `pe`'s bytes in place if they are mapped, and otherwise a copy of them in `spare`.
  const std::byte* view(int pe, Location source, size_t bytes, std::byte* spare);

  // With a null `fetched` it does not wait.
  void atomic(int pe, Location target, const Atomic& operation, void* fetched,
              LocalCompletion settle = LocalCompletion::kOnReturn);

  template <class Word>
  Word fetching(int pe, Location target, AtomicOp op, Word operand, Word expected = 0) {
    if (std::byte* mapped = for_our_cpu(pe, target, sizeof(Word))) {
      return apply(op, mapped, operand, expected);
    }
    Word old = 0;
    atomic(pe, target, Atomic::of(op, operand, expected), &old);
    return old;
  }

  // Updates a word that `pe` is likely to be waiting on.
  void signal(int pe, Location target, const Atomic& operation) {
    atomic(pe, target, operation, nullptr);
    notify(pe);
  }

  // Adds to a word that `pe` is sure to wait on. No quiet waits for another node to get it.
  template <class Word>
  void nudge(int pe, Location target, Word amount) {
    Atomic addition = Atomic::of(AtomicOp::kAdd, amount);
    addition.awaited = !on_this_node(pe);  // A neighbour's may pass through the adapter.
    signal(pe, target, addition);
    if (!on_this_node(pe)) remember_post(pe);
  }

  // As try_post(), but waits out refusals.
  void post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest = {}) {
    waiter_.poll_until([&] { return try_post(pe, dest, word, rest); });
  }

  // Whether try_get() can take it: the service thread's path would have to wait.
  bool reads_without_waiting(int pe, Location source) const noexcept {
    return addresses_.direct(source, pe) != nullptr || !on_this_node(pe);
  }

  // These two never wait, and return false if the network refuses. A post is as in Network.
  bool try_get(int pe, void* dest, Location source, size_t bytes, Completion& completion);
  bool try_post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest = {}) {
    std::byte* mapped = addresses_.direct(dest, pe);
    if (mapped == nullptr) {
      const bool accepted = transports_.network->post(pe, dest, word, rest);
      remember_post(pe);
      return accepted;
    }
    std::ranges::copy(rest, mapped + sizeof word);
    apply(AtomicOp::kSet, mapped, word);
    notify(pe);
    return true;
  }

  // Waits until the posts and nudges so far have landed, which no quiet does.
  void flush_posts();

  // For PEs on other nodes, and as in Network.
  std::unique_ptr<Exposure> expose(std::span<const std::byte> memory) const {
    return transports_.network->expose(memory);
  }
  bool try_get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                       Completion& completion) const {
    return transports_.network->get_exposed(pe, dest, address, key, completion);
  }

  void listen(Network::Listener listener) const {
    if (transports_.network != nullptr) transports_.network->listen(std::move(listener));
  }

  // Wakes a neighbour. On another node, the network does so as far as it can.
  void notify(int pe) const noexcept {
    if (WakeWord* word = addresses_.wake_word(pe)) word->wake();
  }

  void fence() {
    std::atomic_thread_fence(std::memory_order_release);
    if (transports_.network != nullptr) [[unlikely]]
      fence_transports();
  }

  void quiet() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    quiet_transports();
  }

  // All the quiet that a sync needs before it: its own release publishes plain stores.
  void quiet_transports() {
    if (transports_.network != nullptr) quiet_network();
  }

  bool register_memory(Location start, std::span<std::byte> memory);
  void unregister_memory(Location start);
  bool pins_memory() const noexcept { return has_network() && transports_.network->pins_memory(); }
  bool poll() override;

 private:
  // The library's own 64-bit words each have one writer, so any executor will do for them.
  bool is_for_the_adapter(Location target, size_t bytes) const noexcept {
    return !addresses_.cpu_may_update(bytes) && target.segment != Segment::kLibrary &&
           target.segment != Segment::kConstants;
  }
  std::byte* for_our_cpu(int pe, Location target, size_t bytes) const noexcept {
    return is_for_the_adapter(target, bytes) ? nullptr : addresses_.direct(target, pe);
  }
  Transport& path_to(int pe) const noexcept {
    return on_this_node(pe) ? *transports_.node : *transports_.network;
  }
  void remember_post(int pe) noexcept {
    posted_to_[static_cast<size_t>(pe)].store(true, std::memory_order_release);
  }
  void fence_transports();
  void quiet_network();
  template <class Attempt>
  void submit(Transport& transport, size_t count, LocalCompletion settle, Attempt attempt);

  int pe_;
  int n_pes_;
  const Placement& placement_;
  const AddressMap& addresses_;
  Waiter& waiter_;
  Transports transports_;
  bool batches_ = false;
  unsigned networked_pes_ = 0;                // All, if there is a network.
  std::vector<std::atomic<bool>> posted_to_;  // Since the last flush_posts().
  std::function<void()> complete_requested_;
  FinalizeWatch* finalize_watch_ = nullptr;

  // How many atomics have gone to neighbours through the adapter, and how many are known complete.
  std::atomic<uint64_t> looped_back_ = 0;
  std::atomic<uint64_t> looped_back_and_quieted_ = 0;
};

}  // namespace pgas
