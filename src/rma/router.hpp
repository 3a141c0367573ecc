#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

#include "core/placement.hpp"
#include "core/progress/waiter.hpp"
#include "memory/address_map.hpp"
#include "memory/registrar.hpp"
#include "net/engine.hpp"
#include "rma/context.hpp"
#include "rma/section.hpp"
#include "shm/proxy.hpp"

namespace pgas {

class FinalizeWatch;

// When an operation is finished with its local buffer.
enum class LocalCompletion { kOnReturn, kAtQuiet };

// Picks the path to each peer: loads and stores where its memory is mapped, its proxy thread where
// it is on this node but not mapped, and otherwise the network.
//
// A PE number is valid here, and a byte count is not zero.
class Router final : public Registrar {
 public:
  Router(int pe, int n_pes, const Placement& placement, const AddressMap& addresses,
         Waiter& waiter) noexcept
      : pe_(pe), n_pes_(n_pes), placement_(placement), addresses_(addresses), waiter_(waiter) {}

  // These three only while no thread is in the library. `network` is null in a job of one node.
  void attach(shm::ProxyClient* proxy, net::Engine* network);
  void set_all_globals_mapped(bool mapped) noexcept { all_globals_mapped_ = mapped; }
  void set_finalize_watch(FinalizeWatch* watch) noexcept { finalize_watch_ = watch; }

  int pe() const noexcept { return pe_; }
  int n_pes() const noexcept { return n_pes_; }
  const AddressMap& addresses() const noexcept { return addresses_; }
  Waiter& waiter() const noexcept { return waiter_; }
  const Placement& placement() const noexcept { return placement_; }
  FinalizeWatch* finalize_watch() const noexcept { return finalize_watch_; }
  bool has_network() const noexcept { return network_ != nullptr; }
  bool on_this_node(int pe) const noexcept { return addresses_.wake_word(pe) != nullptr; }
  // Whether all PEs reach each other's copies by loads and stores. They all say the same.
  bool all_pes_map(Location where) const noexcept {
    return !has_network() && (where.segment == Segment::kHeap || all_globals_mapped_);
  }

  // ---- Contexts ----

  Context& default_context() noexcept { return default_context_; }
  // For a collective that reads from every member, and waits for that with a request.
  Context& dense_context() noexcept { return dense_context_; }
  // Gives a new context its worker. That makes no connection.
  void open(Context& context) const;

  void fence(Context& context) {
    std::atomic_thread_fence(std::memory_order_release);
    if (network_ != nullptr) [[unlikely]]
      fence_network(context);
  }

  // Waits until the scope's operations are complete, and visible at their targets. It does nothing
  // for plain stores: a quiet adds a full fence, and a sync has a release of its own.
  void flush(const FlushScope& scope) {
    if (network_ != nullptr) flush_network(scope);
  }
  void flush() { flush({&default_context_}); }

  void quiet(const FlushScope& scope) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    flush(scope);
  }
  void quiet() { quiet({&default_context_}); }

  // As in net::Worker.
  static void begin_session(const Context& context);
  static void end_session(const Context& context);

  // ---- Puts, gets and atomics ----

  void put(Target target, Location dest, const void* source, size_t bytes,
           LocalCompletion when = LocalCompletion::kOnReturn);
  void get(Target target, void* dest, Location source, size_t bytes,
           LocalCompletion when = LocalCompletion::kOnReturn);

  // `pe`'s bytes in place if they are mapped, and otherwise a copy of them in `spare`.
  const std::byte* view(int pe, Location source, size_t bytes, std::byte* spare);

  // With a null `fetched` it does not wait.
  void atomic(Target target, Location word, const Atomic& operation, void* fetched,
              LocalCompletion when = LocalCompletion::kOnReturn);

  template <class Word>
  Word fetching(int pe, Location word, AtomicOp op, Word operand, Word expected = 0) {
    const Atomic operation = Atomic::of(op, operand, expected);
    if (std::byte* mapped = for_our_cpu(pe, word, operation)) {
      return apply(op, mapped, operand, expected);
    }
    Word old = 0;
    atomic(pe, word, operation, &old);
    return old;
  }

  // A put, which may have no bytes, and then an update of a word that its target may be waiting on.
  void put_signal(Target target, Location dest, std::span<const std::byte> source,
                  LocalCompletion when, Location word, const Atomic& operation);

  // ---- Many elements at once, in gather_scatter.cpp. With a request these do not wait, and for a
  // put the request is done when the data is visible at the target. ----

  // `dest` and `source` are the lowest bytes of their sides.
  void put(Target target, Location dest, const std::byte* source, const Section& section,
           Request* request = nullptr);
  void get(Target target, std::byte* dest, Location source, const Section& section,
           Request* request = nullptr);

  // Elements of an array of `pe`'s. Their local copies lie side by side.
  struct Elements {
    Location array;
    std::span<const size_t> indices;
    size_t bytes;  // Of each.

    Location at(size_t place) const noexcept { return array + indices[place] * bytes; }
  };

  void gather(int pe, std::byte* dest, const Elements& source, Request* request);
  void scatter(int pe, const Elements& dest, const std::byte* source, Request* request);
  // The elements are words, and `source` has the operands of `operation`, which fetches nothing.
  // If it needs the CPU, the words change in the order of their indices, and of the calls.
  void scatter(int pe, const Elements& dest, const std::byte* source, const Atomic& operation,
               Request* request);

  // ---- For the library's own protocols ----

  // Adds to a word that `pe` is sure to wait on, so no quiet waits for another node to get it.
  void atomic_add_unflushed(int pe, Location word, uint32_t amount);

  // As net::Engine::put_notify(), in the default context. It never waits.
  bool try_put_notify(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) {
    std::byte* mapped = addresses_.direct(dest, pe);
    if (mapped == nullptr)
      return net::Engine::put_notify(*default_context_.flows, pe, dest, word, rest);
    std::ranges::copy(rest, mapped + sizeof word);
    apply(AtomicOp::kSet, mapped, word);
    wake(pe);
    return true;
  }
  // A word alone is never refused.
  void put_notify(int pe, Location dest, uint64_t word) { try_put_notify(pe, dest, word, {}); }
  void set_listener(const net::NotifyListener& listener) const {
    if (network_ != nullptr) network_->set_listener(listener);
  }

  // Whether try_get() can read there: a neighbour's proxy would have to be waited for.
  bool reads_without_waiting(int pe, Location source) const noexcept {
    return addresses_.direct(source, pe) != nullptr || !on_this_node(pe);
  }

  // These two never wait, and return false if the network refuses. They are in no context of the
  // program's, so no fence holds them back and no quiet waits for them.
  bool try_get(int pe, std::span<std::byte> dest, Location source, Request& request);
  bool try_get(int pe, std::span<std::byte> dest, net::RemoteAddress exposed, Request& request);

  // Likewise, to another node. It starts to put some of `source`, and returns how much. The bytes
  // that have landed from the start on are added to the library segment's 32-bit `counter`.
  // `request` is done when they are free again.
  size_t try_put_counted(int pe, Location dest, std::span<const std::byte> source, Location counter,
                         Request& request);

  // For PEs on other nodes. Empty if the memory cannot be registered.
  std::optional<net::TemporaryRegion> expose(std::span<const std::byte> memory) const {
    return network_->expose(memory);
  }

  // Wakes a neighbour. On another node, the network does so as far as it can.
  void wake(int pe) const noexcept {
    if (WakeWord* word = addresses_.wake_word(pe)) word->wake();
  }

  // Moves the network alone, for a thread of the library.
  bool poll() const { return network_ != nullptr && network_->poll(); }

  bool pins_memory() const noexcept override { return has_network() && network_->has_rdma(); }
  bool register_memory(Location start, std::span<std::byte> memory) override;
  bool shrink_region(Location start, std::span<const Interval> parts) override;
  // For a buffer of the program's, whose location is never used again.
  void unregister_memory(Location start);

 private:
  // The library's own 64-bit words each have one writer, so any executor will do for them.
  bool is_for_the_adapter(Location word, const Atomic& operation) const noexcept {
    return !addresses_.cpu_may_update(operation.bytes) && !operation.needs_cpu &&
           word.segment != Segment::kLibrary && word.segment != Segment::kConstants;
  }
  std::byte* for_our_cpu(int pe, Location word, const Atomic& operation) const noexcept {
    return is_for_the_adapter(word, operation) ? nullptr : addresses_.direct(word, pe);
  }
  Context& context_of(Target target) noexcept {
    return target.context != nullptr ? *target.context : default_context_;
  }

  // Every wait polls the first worker. Only its own contexts' waits poll any other.
  template <class Ready>
  void await(const Context& context, Ready ready) {
    net::Worker& worker = context.flows->worker;
    if (&worker == &network_->first_worker()) return waiter_.poll_until(ready);
    if (ready()) return;
    worker.wait_begins();
    waiter_.poll_until([&] { return worker.poll(), ready(); });
    worker.wait_ends();
  }

  // Waits only for room. Returns false, having done nothing, if the operation is to go alone.
  template <class Record>
  bool try_pack(Context& context, int pe, const Record& record,
                const net::PackOptions& options = {}) {
    net::Packing packing{};
    await(context, [&] {
      packing = context.flows->worker.pack(*context.flows, pe, record, options);
      return packing != net::Packing::kNoRoom;
    });
    return packing == net::Packing::kPacked;
  }

  void start(Context& context, int pe, const net::Command& command);
  void run(Context& context, int pe, net::Command command, LocalCompletion when);
  void start_atomic(Context& context, int pe, const net::Command& atomic);
  bool try_on_node(int pe, Location word, const Atomic& operation, void* fetched);
  void start_block(Context& context, int pe, bool is_put, Location remote,
                   std::span<std::byte> local, Request& request);
  void start_rows(Context& context, int pe, bool is_put, Location remote, std::byte* local,
                  const Section& section, Request& request);
  template <class Start>
  void start_and_settle(Target target, bool is_put, Request* request, Start start);
  template <class MakeRecord, class GoAlone>
  void start_elements(int pe, size_t count, Request* request, MakeRecord record_at,
                      GoAlone go_alone);
  template <class Word>
  void scatter_words(int pe, Elements dest, const std::byte* source, Atomic operation,
                     Request* request);
  void fence_network(Context& context);
  void flush_network(const FlushScope& scope);

  int pe_;
  int n_pes_;
  const Placement& placement_;
  const AddressMap& addresses_;
  Waiter& waiter_;
  shm::ProxyClient* proxy_ = nullptr;
  net::Engine* network_ = nullptr;
  bool all_globals_mapped_ = false;
  Context default_context_;
  Context library_context_;
  Context dense_context_;
  FinalizeWatch* finalize_watch_ = nullptr;
};

}  // namespace pgas
