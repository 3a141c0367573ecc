// Symmetric objects, teams and contexts that last for a scope.
#pragma once

#include <shmem.h>
#include <sys/types.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <functional>

namespace pgas::test {

// The neighbours of this PE in a ring of all PEs.
inline int next_pe() { return (shmem_my_pe() + 1) % shmem_n_pes(); }
inline int previous_pe() { return (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes(); }

inline bool on_slow_network() { return std::getenv("TEST_SLOW_NETWORK") != nullptr; }

// A count or a size: `full`, or less on a network that is emulated.
template <class Count>
Count sized(Count full) {
  return on_slow_network() ? std::max<Count>(full / 10, 2) : full;
}

enum class Memory { kHeap, kStatic };

inline Memory other_than(Memory memory) {
  return memory == Memory::kHeap ? Memory::kStatic : Memory::kHeap;
}

void for_each_memory(const std::function<void(Memory)>& body);

// Uninitialized symmetric bytes. All PEs construct and destroy it together, on the stack.
class Block {
 public:
  Block(Memory memory, size_t bytes);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  [[nodiscard]] void* data() const { return data_; }

 private:
  Memory memory_;
  void* data_;
};

// A symmetric array that is filled on every PE by the time its constructor returns.
template <class T>
class Symmetric {
 public:
  explicit Symmetric(Memory memory, size_t count = 1, T value = T{})
      : block_(memory, count * sizeof(T)) {
    std::fill_n(data(), count, value);
    shmem_barrier_all();
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.data()); }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  Block block_;
};

// The PEs start, start + stride and so on, worked out without asking the library.
struct Members {
  int start;
  int stride;
  int size;

  static Members all();
  static Members reversed();
  static Members every_other();  // Ends at the last PE.

  [[nodiscard]] int pe(int rank) const { return start + rank * stride; }
  [[nodiscard]] int log_stride() const { return std::countr_zero(static_cast<unsigned>(stride)); }
  [[nodiscard]] int rank_of(int pe) const;  // -1 for a PE that is left out.
};

// All PEs of the parent construct it together. The handle is invalid on those that are left out.
class Team {
 public:
  explicit Team(Members members, shmem_team_t parent = SHMEM_TEAM_WORLD);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { shmem_team_destroy(team_); }

  [[nodiscard]] shmem_team_t get() const { return team_; }

 private:
  shmem_team_t team_ = SHMEM_TEAM_INVALID;
};

class Context {
 public:
  explicit Context(shmem_team_t team = SHMEM_TEAM_WORLD, long options = 0);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { shmem_ctx_destroy(ctx_); }

  [[nodiscard]] shmem_ctx_t get() const { return ctx_; }

 private:
  shmem_ctx_t ctx_ = SHMEM_CTX_INVALID;
};

// Calls `ready`, and nothing of the library's, until it is true or a minute has passed.
bool eventually(const std::function<bool()>& ready);

// Sends SIGSTOP, and returns once all threads of the process have stopped.
void stop(pid_t process);

// Runs body(0) to body(count - 1) at once, each on a new thread, and waits for them.
void run_threads(int count, const std::function<void(int)>& body);

}  // namespace pgas::test
