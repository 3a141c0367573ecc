// Channels that last for a scope, traffic that checks itself, and PEs that stay out of the library.
#pragma once

#include <gtest/gtest.h>
#include <pgas/am.h>

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "support/job.h"

#define EXPECT_OK(call) EXPECT_EQ(call, PGAS_OK)

namespace pgas::test {

// Above the eager limit of every job in this directory.
inline constexpr size_t kLarge = 20'001;

// Of messages with a header of 8 bytes or more: too many for any mailbox in this directory.
inline constexpr int kFlood = 6000;

inline constexpr uint64_t kAnyTag = UINT64_MAX;  // As the bits to ignore.
inline constexpr uint64_t kForever = UINT64_MAX;

inline constexpr std::array<unsigned, 4> kFlagsWithoutThread{
    0, PGAS_CHANNEL_EXPLICIT, PGAS_CHANNEL_BATCH, PGAS_CHANNEL_EXPLICIT | PGAS_CHANNEL_BATCH};

inline int last_pe() { return shmem_n_pes() - 1; }
int thread_level();

// Bytes that depend on the seed only. They are private to this PE, and never change.
inline constexpr size_t kLongestPattern = size_t{3} << 20;
const std::byte* pattern(uint64_t seed);
bool has_pattern(const void* start, size_t bytes, uint64_t seed);

inline constexpr std::byte kUntouched{0xa5};
bool is_untouched(const std::byte* start, size_t bytes);

uint64_t counter(const char* name);

// How far a counter has risen since this was made.
class Rise {
 public:
  explicit Rise(const char* name) : name_(name), start_(counter(name)) {}
  uint64_t operator()() const { return counter(name_) - start_; }

 private:
  const char* name_;
  uint64_t start_;
};

using Handler = std::function<void(const pgas_message&)>;
using Placer = std::function<void*(const pgas_message&)>;

uint64_t number_in(const pgas_message& message);
void wait_all(std::vector<pgas_request>& requests);
pgas_receipt await_message(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore = 0);

// Whatever its handlers use must outlive it, or else the test must end with barrier().
class Channel {
 public:
  explicit Channel(unsigned flags = 0, shmem_team_t team = SHMEM_TEAM_WORLD);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  operator pgas_channel() const { return handle_; }

  int add(Handler handler, Placer placer = nullptr);

  // The number travels as the header.
  void send(int pe, int id, uint64_t number = 0, const void* payload = nullptr,
            size_t bytes = 0) const;
  void progress_until(const std::function<bool()>& done) const;
  void barrier() const;
  void close();
  void leave_to_finalize() { handle_ = nullptr; }

 private:
  struct Callbacks {
    Handler handler;
    Placer placer;
  };

  pgas_channel handle_ = nullptr;
  std::deque<Callbacks> callbacks_;
};

// Numbered active messages. The test fails if one is lost, repeated, overtaken or damaged.
class Stream {
 public:
  // `then` runs after each message has been checked.
  explicit Stream(Channel& channel, Handler then = nullptr);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void send(int pe, size_t bytes = 0);
  bool try_send(int pe, size_t bytes = 0);
  pgas_request send_nb(int pe, size_t bytes = 0);

  [[nodiscard]] int sent_to(int pe) const { return sent_[pe]; }
  [[nodiscard]] int received_from(int pe) const { return received_[pe]; }

 private:
  pgas_channel channel_;
  std::vector<int> sent_;
  std::vector<int> received_;
  int id_;
};

// One spell in which a PE makes no call to the library. All PEs construct it together.
class Computation {
 public:
  // Returns once another PE has called end(). It says that it has begun by a plain store, since a
  // put could still be taking in messages when its value is seen.
  void run() const;

  // Neither runs a handler.
  void await_start(int pe) const;
  void end(int pe) const;

 private:
  Symmetric<int> started_{Memory::kHeap};
  Symmetric<int> ended_{Memory::kHeap};
};

}  // namespace pgas::test
