// One member's share of a map or a set: its table, and the order in which operations reach it.
#pragma once

#include <coroutine>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "batcher.hpp"
#include "future.hpp"
#include "table.hpp"
#include "type_name.hpp"

namespace pgas::detail {

// A loop over the table may send updates, and a send that waits for room runs those that arrive.
// Holding them all until the loop ends would take unbounded memory. So they go ahead, unless they
// could free memory that the loop is reading: that of a *pinned* entry, which is one that an
// iterator is on. Those are *deferred* until the iterator moves on, or the program waits for more
// than room.
template <class K, class V>
class Shard final : public Batcher {
 public:
  using Table = detail::Table<K, V>;

  static constexpr bool kIsSet = std::is_void_v<V>;
  static constexpr const char* kConstructor = kIsSet ? "pgas::set" : "pgas::map";
  static constexpr const char* kDestructor = kIsSet ? "pgas::~set" : "pgas::~map";

  // Where an iterator is. The shard lists all of its cursors.
  class Cursor {
   public:
    Cursor() = default;
    // At the first entry from `place` on. It never reaches the entries that are added later.
    Cursor(Shard& shard, uint32_t place) noexcept {
      const auto lock = shard.lock();
      attach(&shard, place, shard.table_.entries().now());
      skip_gaps();
    }
    Cursor(const Cursor& other) noexcept { *this = other; }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is handled.
    Cursor& operator=(const Cursor& other) noexcept {
      if (this == &other) return *this;
      detach();
      if (other.shard_ == nullptr) return *this;
      const auto lock = other.shard_->lock();
      attach(other.shard_, other.place_, other.start_time_);
      return *this;
    }
    ~Cursor() { detach(); }

    // kNowhere at the end.
    uint32_t place() const noexcept { return place_; }
    typename Table::Entry& entry() const noexcept { return shard_->table_.entries()[place_]; }

    void advance() noexcept {
      const auto lock = shard_->lock();
      ++place_;
      skip_gaps();
    }

   private:
    friend Shard;

    void attach(Shard* shard, uint32_t place, uint64_t start_time) noexcept {
      shard_ = shard;
      place_ = place;
      start_time_ = start_time;
      link_ = &shard->cursors_;
      next_ = std::exchange(*link_, this);
      if (next_ != nullptr) next_->link_ = &next_;
    }

    void detach() noexcept {
      if (shard_ == nullptr) return;
      Shard& shard = *std::exchange(shard_, nullptr);
      const auto lock = shard.lock();
      *link_ = next_;
      if (next_ != nullptr) next_->link_ = link_;
      place_ = Table::kNowhere;
      if (shard.cursors_ == nullptr) shard.destroy_erased();
    }

    void skip_gaps() noexcept {
      place_ = shard_->table_.entries().next_entry(place_, start_time_);
      if (place_ == Table::kNowhere) detach();
    }

    Shard* shard_ = nullptr;
    uint32_t place_ = Table::kNowhere;
    uint64_t start_time_ = 0;
    Cursor** link_ = nullptr;
    Cursor* next_ = nullptr;
  };

  explicit Shard(const team& members)
      : Batcher(kConstructor, members,
                kIsSet ? "making a set<" + name_of_type<K>() + ">"
                       : "making a map<" + name_of_type<K>() + ", " + name_of_type<V>() + ">") {}
  ~Shard() override { detach_cursors(); }

  // Guards the table, the cursors and what is deferred. A function that runs under it may iterate.
  std::unique_lock<std::recursive_mutex> lock() const noexcept { return lock_if_threaded(mutex_); }

  Table& table() noexcept { return table_; }

  size_t key_count() const noexcept override {
    const auto held = lock();
    return table_.size();
  }

  void clear() {
    const auto held = lock();
    detach_cursors();
    table_.clear();
  }

  // ---- For handlers. An operation comes after enter(), and under the lock that it returns. ----

  [[nodiscard]] std::unique_lock<std::recursive_mutex> enter() noexcept {
    auto held = lock();
    if (has_waiting()) [[unlikely]]
      resume_waiting();
    return held;
  }

  using Queue = std::vector<std::coroutine_handle<>>;

  // Where an operation that changes the key must wait, or null if it may go ahead.
  Queue* queue_for_change(uint32_t hash, const auto& key) {
    if (!kValuesOwnMemory || cursors_ == nullptr) [[likely]]
      return nullptr;
    const uint32_t place = table_.place_of(hash, key);
    if (!is_protected(place)) return nullptr;
    remind();
    return &deferred_[place];
  }

  // Likewise for one that reads, which waits only behind changes.
  Queue* queue_for_reading(uint32_t hash, const auto& key) {
    if (deferred_.empty()) [[likely]]
      return nullptr;
    const auto found = deferred_.find(table_.place_of(hash, key));
    return found != deferred_.end() ? &found->second : nullptr;
  }

  // Where all that arrives must wait, or null.
  Queue* queue_for_arrival() {
    const auto held = enter();
    if (!holds_arrivals_) [[likely]]
      return nullptr;
    remind();
    return &early_;
  }

  // Awaiting it puts a coroutine at the end of a queue, unless that is null.
  struct Turn {
    bool await_ready() const noexcept { return queue == nullptr; }
    void await_suspend(std::coroutine_handle<> operation) const { queue->push_back(operation); }
    void await_resume() const noexcept {}

    Queue* queue;
  };

  [[noreturn]] static void fail_on(int source, const std::exception_ptr& exception) noexcept {
    fail(kConstructor,
         "an operation from PE " + std::to_string(source) + " threw: " + describe(exception));
  }

 private:
  static constexpr bool kValuesOwnMemory = !kIsSet && !std::is_trivially_copyable_v<V>;

  void hold_arrivals(bool holds) noexcept override {
    const auto held = lock();
    holds_arrivals_ = holds;
  }

  void serve(int source, std::span<const std::byte> runs) noexcept override {
    if (Queue* queue = queue_for_arrival()) [[unlikely]] {
      static_cast<void>(serve_later({queue}, source, {runs.begin(), runs.end()}));
    } else {
      serve_now(source, runs);
    }
  }

  future<> serve_later(Turn turn, int source, std::vector<std::byte> runs) {
    co_await turn;
    serve_now(source, runs);
  }

  void serve_now(int source, std::span<const std::byte> runs) noexcept {
    const auto held = enter();
    try {
      for (Reader in(runs.data(), runs.size()); !in.is_at_end();) {
        Server* server = in.read<Server*>();
        server(*this, source, in, in.read<uint32_t>());
      }
    } catch (...) {
      fail_on(source, std::current_exception());
    }
    destroy_erased();
  }

  bool is_pinned(uint32_t place) const noexcept {
    const Cursor* cursor = cursors_;
    while (cursor != nullptr && cursor->place_ != place) cursor = cursor->next_;
    return cursor != nullptr;
  }
  bool is_protected(uint32_t place) const noexcept {
    return WaitForRoom::is_under_way() && is_pinned(place);
  }

  void destroy_erased() noexcept {
    table_.entries().destroy_retired([&](uint32_t place) { return is_pinned(place); });
  }

  bool has_waiting() const noexcept { return !deferred_.empty() || !early_.empty(); }

  void resume_waiting() noexcept {
    std::erase_if(deferred_, [&](const auto& waiting) {
      if (is_protected(waiting.first)) return false;
      for (const std::coroutine_handle<> operation : waiting.second) operation.resume();
      return true;
    });
    destroy_erased();
    if (holds_arrivals_) return;
    for (const std::coroutine_handle<> arrival : std::exchange(early_, {})) arrival.resume();
  }

  // Keeps a message in flight while anything waits, so that every wait runs what it may, and
  // so that quiescence counts it.
  void remind() {
    if (std::exchange(is_reminded_, true)) return;
    post(my_pe(), &Shard::retry, StateOf<Shard>{*this});
  }

  static void retry(Shard& shard) {
    const auto held = shard.enter();
    shard.is_reminded_ = false;
    if (!shard.has_waiting()) return;
    // This PE cannot sleep now, and the one that it waits for may need the core.
    std::this_thread::yield();
    shard.remind();
  }

  void detach_cursors() noexcept {
    while (cursors_ != nullptr) cursors_->detach();
  }

  Table table_;
  mutable std::recursive_mutex mutex_;
  Cursor* cursors_ = nullptr;
  std::unordered_map<uint32_t, Queue> deferred_;  // By place.
  Queue early_;  // Arrivals from members that have left a quiescence before this one.
  bool holds_arrivals_ = false;
  bool is_reminded_ = false;
};

}  // namespace pgas::detail
