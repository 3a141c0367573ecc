// One collective call of a team on one member: its checks, and its messages to other members.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "archives.hpp"
#include "error.hpp"
#include "lockstep.hpp"
#include "runtime.hpp"
#include "statement.hpp"
#include "type_name.hpp"

namespace pgas::detail {

// Each team has its own tag on the job's channel, so that threads can use several teams at once.
class [[gnu::visibility("default")]] TeamTags {
 public:
  static constexpr uint64_t kWorld = 0;
  static constexpr uint64_t kNode = 1;

  // Collective over the new team. Its first member picks a tag that no other PE can pick.
  static uint64_t agree(shmem_team_t made) noexcept {
    uint64_t tag = kNode + 1 + next_++ * static_cast<uint64_t>(n_pes());
    tag += static_cast<uint64_t>(my_pe());
    shmemx_broadcast(made, &tag, sizeof tag, 0);
    return tag;
  }

 private:
  static inline constinit std::atomic<uint64_t> next_ = 0;
};

// What all members of a collective call must agree on.
struct Signature {
  template <class T>
  static Signature of(std::string_view call, int root) noexcept {
    static const size_t type = std::hash<std::string>()(name_of_type<T>());
    Signature signature{.call = {}, .type = type, .root = root};
    call.copy(signature.call.data(), signature.call.size() - 1);
    return signature;
  }

  std::array<char, 32> call;
  size_t type;
  int64_t root;
};

class CollectiveCall {
 public:
  // The library's own collectives do the work of some calls, and need no messages of this layer.
  enum Means { kLibrary, kMessages };

  // `name` is a literal, since the debugging modes keep the pointer.
  CollectiveCall(const char* name, const Signature& signature, Means means, shmem_team_t team,
                 uint64_t tag) noexcept
      : statement_(name), name_(name), signature_(signature), team_(team), tag_(tag) {
    if (team == SHMEM_TEAM_INVALID) refuse("this PE is not a member of the team");
    if (team == SHMEM_TEAM_WORLD) {
      Lockstep::step(name);
    } else {
      progress(name);
    }
    if (root() != 0 && (root() < 0 || root() >= size())) refuse_root();
    const bool checking = (runtime.debug_modes & SHMEMX_MODE_CHECK) != 0;
    if (checking || means == kMessages) compare_with_neighbour();
    if (checking) shmem_team_sync(team);
  }
  CollectiveCall(const CollectiveCall&) = delete;
  CollectiveCall& operator=(const CollectiveCall&) = delete;
  // The last message must not stay in a batch while this PE goes on to compute.
  ~CollectiveCall() {
    if (has_sent_) try_progress(name_);
  }

  shmem_team_t team() const noexcept { return team_; }
  int rank() const noexcept { return shmem_team_my_pe(team_); }
  int size() const noexcept { return shmem_team_n_pes(team_); }
  int root() const noexcept { return static_cast<int>(signature_.root); }

  [[noreturn]] void refuse(std::string_view cause) const noexcept { fail(name_, cause); }

  // Runs the program's code. If an exception left the call, the other members would wait forever.
  template <class Function>
  decltype(auto) guard(std::string_view what, const Function& function) const noexcept {
    try {
      return function();
    } catch (...) {
      refuse(std::string(what) + " threw: " + describe(std::current_exception()));
    }
  }

  // Bytes on their way to a member. They must stay in place until the destructor has returned.
  // The first message has the signature and the size, and a second has the bytes if they are many.
  class Send {
   public:
    Send(const CollectiveCall& call, int to, std::span<const std::byte> bytes) noexcept
        : call_(call), first_{.signature = call.signature_, .size = bytes.size()} {
      const bool is_short = bytes.size() <= kShortBytes;
      if (is_short) std::ranges::copy(bytes, first_.bytes.begin());
      start(to, &first_, offsetof(First, bytes) + (is_short ? bytes.size() : 0), requests_[0]);
      if (!is_short) start(to, bytes.data(), bytes.size(), requests_[1]);
    }
    Send(const Send&) = delete;
    Send& operator=(const Send&) = delete;
    ~Send() {
      for (pgas_request& request : requests_) call_.require(pgas_wait(&request, nullptr));
    }

   private:
    friend CollectiveCall;
    static constexpr size_t kShortBytes = 464;

    struct First {
      Signature signature;
      size_t size;
      std::array<std::byte, kShortBytes> bytes{};
    };

    void start(int to, const void* bytes, size_t size, pgas_request& request) const noexcept {
      call_.has_sent_ = true;
      call_.require(pgas_send_nb(runtime.channel, call_.pe(to), call_.tag_, bytes, size, &request));
    }

    const CollectiveCall& call_;
    First first_;
    std::array<pgas_request, 2> requests_{};
  };

  // Waits for the next Send of a member. `make_room(size)` returns the place for its bytes.
  void receive(int from, const auto& make_room) const noexcept {
    Send::First first{};
    receive_message(from, &first, sizeof first);
    compare(from, first.signature);
    const std::span<std::byte> room = make_room(first.size);
    if (first.size <= Send::kShortBytes) {
      std::copy_n(first.bytes.begin(), first.size, room.begin());
    } else {
      receive_message(from, room.data(), room.size());
    }
  }

  // Appends the bytes to `out`.
  void receive_into(int from, Writer& out) const noexcept {
    receive(from, [&](size_t size) { return out.extend(size); });
  }

 private:
  int pe(int rank) const noexcept { return shmem_team_translate_pe(team_, rank, SHMEM_TEAM_WORLD); }

  void require(pgas_status status) const noexcept {
    if (status != PGAS_OK) refuse(pgas_status_text(status));
  }

  void receive_message(int from, void* room, size_t size) const noexcept {
    require(pgas_recv(runtime.channel, pe(from), tag_, 0, room, size, nullptr));
  }

  // Members in different calls might all wait and never send. If any two disagree, then so do two
  // neighbours in the ring of ranks, and the second of them reports it.
  void compare_with_neighbour() const noexcept {
    if (size() == 1) return;
    const Send send(*this, (rank() + 1) % size(), {});
    Writer nothing;
    receive_into((rank() + size() - 1) % size(), nothing);
  }

  void compare(int from, const Signature& theirs) const noexcept {
    const auto differ = [&](const std::string& how) {
      refuse("PE " + std::to_string(pe(from)) + how + ". All members must make the same call");
    };
    if (theirs.call != signature_.call) differ(" is in " + std::string(theirs.call.data()));
    if (theirs.root != signature_.root) {
      differ(" passes root " + std::to_string(theirs.root) + ", but this PE passes " +
             std::to_string(root()));
    }
    if (theirs.type != signature_.type) differ(" passes another type than this PE");
  }

  [[noreturn, gnu::cold]] void refuse_root() const noexcept {
    refuse("root " + std::to_string(root()) + " is out of range: the team has ranks 0 to " +
           std::to_string(size() - 1));
  }

  Statement statement_;
  const char* name_;
  Signature signature_;
  shmem_team_t team_;
  uint64_t tag_;
  mutable bool has_sent_ = false;
};

}  // namespace pgas::detail
