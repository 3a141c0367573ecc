#pragma once

#include <shmemx.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_set>

namespace pgas::caf {

using Bytes = std::span<const std::byte>;

template <class T>
Bytes bytes_of(const T& value) noexcept {
  return std::as_bytes(std::span(&value, 1));
}

// Memory from malloc(), which compiled Fortran may take over.
struct Free {
  void operator()(void* memory) const noexcept { std::free(memory); }
};
using Block = std::unique_ptr<std::byte, Free>;

// Has other images run procedures, also while their programs compute. An image runs the requests of
// one sender in order. Any thread may make these calls, but a procedure only reply().
class Messages {
 public:
  // A procedure may not wait for another image, and an exception ends the job.
  using Procedure = std::function<void(const pgas_message& request)>;

  struct Request {
    int pe;
    int procedure;
    Bytes header{};
    Bytes payload{};
  };

  struct Reply {
    std::array<std::byte, PGAS_AM_MAX_HEADER> header;
    Block payload;
    size_t bytes;
  };

  // The constructor and add() are collective. add() returns the number of the procedure.
  Messages();
  int add(Procedure procedure);

  // Sends a request that gets no reply. complete() waits for post(), but not for notify().
  void notify(const Request& request);
  void post(const Request& request);
  bool has_posts() const noexcept { return has_posts_.load(std::memory_order_relaxed); }
  void complete() {
    if (has_posts()) await_posts();
  }

  // Waits for the reply, whose payload goes to `room` if it has just that size.
  Reply call(const Request& request, std::span<std::byte> room = {});
  void reply(const pgas_message& request, Bytes header, Bytes payload = {});

  // Runs procedures and callbacks, and returns after at most a short wait for some.
  void progress();

 private:
  void await_posts();
  void await_replies(uint64_t count);
  void* place_reply(const pgas_message& message) noexcept;
  void take_reply(const pgas_message& message) noexcept;

  pgas_channel requests_ = nullptr;
  pgas_channel replies_ = nullptr;  // Apart, as nothing that is awaited may rest in a batch.
  std::deque<Procedure> procedures_;
  int take_reply_ = 0;
  int acknowledge_ = 0;
  uint64_t* replies_taken_;
  std::atomic<bool> has_posts_ = false;

  std::mutex mutex_;  // Guards the rest, and is held from a request until its reply.
  uint64_t replies_due_ = 0;
  std::unordered_set<int> posted_to_;
  std::span<std::byte> room_;
  Reply reply_{};
};

template <class Header>
Header header_of(const pgas_message& message) noexcept {
  Header header;
  std::memcpy(&header, message.header, sizeof header);
  return header;
}

}  // namespace pgas::caf
