// What arrays, maps and sets share: a team, a name that can be sent, and quiescence.
#pragma once

#include <pgas/am.h>

#include <array>
#include <atomic>
#include <concepts>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "calls.hpp"
#include "directory.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "optional_lock.hpp"
#include "statement.hpp"
#include "team.hpp"
#include "traffic.hpp"

namespace pgas::detail {

// For a request that nobody will wait for.
inline void release(pgas_request request) noexcept {
  if (request == nullptr) return;
  pgas_on_complete(
      &request, [](pgas_status, const pgas_receipt*, void*) {}, nullptr);
}

// As an argument of a remote call, it arrives as the target's own `State`.
template <class State>
struct StateOf {
  State& here;
};

// What one member keeps of a container. It stays in place when the container is moved.
class ContainerState {
 public:
  // Collective. `purpose` describes the construction, which must be alike on all members.
  ContainerState(const char* call, const team& members, const std::string& purpose)
      : members_(meet(call, members, purpose)), entry_(call, members, purpose, this) {
    notice_thread_level();
  }
  ContainerState(const ContainerState&) = delete;
  ContainerState& operator=(const ContainerState&) = delete;
  virtual ~ContainerState() = default;

  const team& members() const noexcept { return members_; }
  bool spans_the_job() const noexcept { return members_.handle() == SHMEM_TEAM_WORLD; }
  const Lifetime& lifetime() const noexcept { return lifetime_; }

  // ---- Messages that use the container. They are counted, so that a team can wait for them. ----

  using Id = DirectoryEntry::Id;

  Id id() const noexcept { return entry_.id(); }
  static ContainerState& find(Id id) noexcept {
    return *static_cast<ContainerState*>(DirectoryEntry::find(id));
  }

  void count_sent() noexcept { ++sent_; }
  void count_finished() noexcept { ++finished_; }

  // ---- Collective ----

  // Waits until no operation on the container is under way.
  void quiesce(const char* call) noexcept {
    const Statement statement(call);
    if (!spans_the_job()) return static_cast<void>(await_quiescence(call));
    Lockstep::step(call);
    Traffic::drain();
  }

  // As quiesce(), and returns the sum of the members' key_count().
  size_t quiesce_and_count(const char* call) noexcept {
    const Statement statement(call);
    if (spans_the_job()) quiesce(call);
    return await_quiescence(call);
  }

  // Precedes the destructor.
  void close(const char* call) noexcept {
    if (!lifetime_.ends_in_order()) return;
    const Statement statement(call);
    if (!spans_the_job()) return quiesce(call);
    Lockstep::meet(call, "destroying container number " + std::to_string(entry_.place()));
  }

  void* handle = nullptr;  // The Container that owns this state.

 protected:
  // Has send_held(rank) called during this PE's next wait, unless that is already due. The request
  // for it is a message to this PE, so every wait runs it, and quiescence counts it.
  void hold(int rank) noexcept {
    if (is_held_[static_cast<size_t>(rank)]) return;
    is_held_[static_cast<size_t>(rank)] = true;
    held_.push_back(rank);
    if (std::exchange(is_reminder_sent_, true)) return;
    // Unlike post(), this send runs no handler, so the caller may hold a lock.
    pgas_request request = nullptr;
    require_sent("pgas::post", my_pe(),
                 pgas_am_send_nb(runtime.channel, my_pe(), runtime.call_handler, nullptr, 0,
                                 &reminder_, sizeof reminder_, &request));
    release(request);
  }

  void send_all_held() noexcept {
    while (!held_.empty()) {
      const int rank = held_.back();
      held_.pop_back();
      is_held_[static_cast<size_t>(rank)] = false;
      send_held(rank);
    }
  }

  // Guards what is held, if several threads may add to it.
  std::mutex held_mutex;

 private:
  struct Reminder {
    FunctionName server{&serve_reminder};
    Id id;
  };

  // Sends the operations that wait in a batch for the member `rank`.
  virtual void send_held(int rank) noexcept = 0;
  // While it holds, the operations that arrive do not run.
  virtual void hold_arrivals(bool /*holds*/) noexcept {}
  virtual size_t key_count() const noexcept { return 0; }

  static team meet(const char* call, const team& members, const std::string& purpose) {
    require_member(call, members);
    if (members.handle() == SHMEM_TEAM_WORLD) Lockstep::meet(call, purpose);
    return share(members);
  }

  static void serve_reminder(int /*source*/, const std::byte* start, size_t bytes) noexcept {
    ContainerState& state = find(Reader(start, bytes).read<Id>());
    const auto lock = lock_if_threaded(state.held_mutex);
    state.is_reminder_sent_ = false;
    state.send_all_held();
  }

  // Mattern's four counters: members count at different moments, so one pair of equal sums proves
  // nothing, but the same pair twice does.
  size_t await_quiescence(const char* call) noexcept {
    using Counts = std::array<uint64_t, 3>;
    // As a remote call, it runs between other functions and never beside one.
    const auto count = [](Id id) {
      ContainerState& state = find(id);
      {
        const auto lock = lock_if_threaded(state.held_mutex);
        state.send_all_held();
      }
      return Counts{state.sent_, state.finished_, state.key_count()};
    };
    progress(call);
    for (Counts previous{UINT64_MAX};;) {
      Counts sums = rpc(my_pe(), count, entry_.id()).get();
      shmem_quiet();
      members_.reduce(std::span(sums));
      if (sums[0] == sums[1] && sums == previous) {
        leave_together();
        return sums[2];
      }
      previous = sums;
    }
  }

  // As in pgas::quiesce(), what a quicker member sends next must not run inside this call.
  void leave_together() noexcept {
    hold_arrivals(true);
    members_.barrier();
    hold_arrivals(false);
  }

  team members_;
  DirectoryEntry entry_;
  Lifetime lifetime_;
  std::atomic<uint64_t> sent_ = 0;
  std::atomic<uint64_t> finished_ = 0;

  std::vector<int> held_;
  std::vector<bool> is_held_ = std::vector<bool>(static_cast<size_t>(members_.size()));
  bool is_reminder_sent_ = false;
  Reminder reminder_{.id = entry_.id()};
};

// Counts as an unfinished message of the container's for as long as it lives.
class ContainerClaim {
 public:
  // For a wait on this PE. So a team's quiescence also covers a reply that is on its way, and
  // whatever a coroutine does with that.
  explicit ContainerClaim(ContainerState& state) noexcept : id_(state.id()) { state.count_sent(); }
  // For a message that its sender has counted.
  explicit ContainerClaim(Reader& in) : id_(in.read<ContainerState::Id>()) {}
  ContainerClaim(ContainerClaim&& other) noexcept : id_(std::exchange(other.id_, std::nullopt)) {}
  ~ContainerClaim() {
    if (id_) state().count_finished();
  }

  ContainerState& state() const noexcept { return ContainerState::find(*id_); }

 private:
  std::optional<ContainerState::Id> id_;
};

template <class State>
struct Codec<StateOf<State>> {
  static void write(Writer& out, StateOf<State> state) { out(state.here.id()); }
  static State& read(Reader& in) {
    return static_cast<State&>(ContainerState::find(in.read<ContainerState::Id>()));
  }
};

template <class State>
struct Claim<StateOf<State>> : ContainerClaim {
  static void write(Writer& out, StateOf<State> state) { out(state); }
  static void begin(StateOf<State> state) noexcept { state.here.count_sent(); }
  using ContainerClaim::ContainerClaim;
};

// Owns a state, which names the container's calls in its constants.
template <class State>
class Container {
 public:
  Container() = default;
  Container(Container&& other) noexcept { adopt(std::move(other.state_)); }
  Container& operator=(Container&& other) noexcept {
    if (this == &other) return *this;
    // The functions that run meanwhile may still use either container.
    if (state_ != nullptr) state_->close(State::kDestructor);
    adopt(std::move(other.state_));
    return *this;
  }
  ~Container() {
    if (state_ != nullptr) state_->close(State::kDestructor);
  }

  // Not an interface, but for the functions of this layer.
  friend State& state_of(const Container& container) noexcept { return container.state(); }

 protected:
  // Collective. No member uses the container before all have made it.
  template <class... Arguments>
  explicit Container(std::in_place_t, const Arguments&... arguments) {
    const Statement statement(State::kConstructor);
    adopt(std::make_unique<State>(arguments...));
    state_->members().barrier();
  }

  State& state() const noexcept {
    if (state_ == nullptr) [[unlikely]]
      fail(State::kConstructor, "the container has been moved from, or was made with no arguments");
    return *state_;
  }

 private:
  void adopt(std::unique_ptr<State> state) noexcept {
    state_ = std::move(state);
    if (state_ != nullptr) state_->handle = this;
  }

  std::unique_ptr<State> state_;
};

template <class State>
State* state_type_of(const Container<State>*);

template <class T>
concept Distributed = requires(const T* container) {
  detail::state_type_of(container);
};

// As an argument of a remote call, a container arrives as a reference to the target's own object.
template <Distributed T>
struct Codec<T> {
  using State = std::remove_pointer_t<decltype(state_type_of(std::declval<T*>()))>;

  static void write(Writer& out, const T& container) { out(StateOf<State>{state_of(container)}); }
  static T& read(Reader& in) {
    return static_cast<T&>(*static_cast<Container<State>*>(in.read<StateOf<State>>().handle));
  }
};

template <Distributed T>
struct Claim<T> : ContainerClaim {
  static void write(Writer& out, const T& container) { out(container); }
  static void begin(const T& container) noexcept { state_of(container).count_sent(); }
  using ContainerClaim::ContainerClaim;
};

// Quiesces at both ends of a collective call that works on each member's own elements.
class QuiescentScope {
 public:
  QuiescentScope(const char* call, ContainerState& state) noexcept : call_(call), state_(state) {
    state.quiesce(call);
  }
  QuiescentScope(const QuiescentScope&) = delete;
  QuiescentScope& operator=(const QuiescentScope&) = delete;
  ~QuiescentScope() {
    if (lifetime_.ends_in_order()) state_.quiesce(call_);
  }

 private:
  const char* call_;
  ContainerState& state_;
  Lifetime lifetime_;
};

}  // namespace pgas::detail
