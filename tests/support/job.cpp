#include "support/job.h"

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace pgas::test {
namespace {

constexpr size_t kAlignment = 64;

// Static blocks are stacked in here.
alignas(kAlignment) std::array<std::byte, size_t{16} << 20> arena;
size_t arena_used = 0;

void* push_static(size_t bytes) {
  if (bytes > arena.size() - arena_used) return nullptr;
  void* block = arena.data() + arena_used;
  arena_used += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return block;
}

}  // namespace

void for_each_memory(const std::function<void(Memory)>& body) {
  for (const Memory memory : {Memory::kHeap, Memory::kStatic}) {
    SCOPED_TRACE(memory == Memory::kHeap ? "heap memory" : "static memory");
    body(memory);
  }
}

Block::Block(Memory memory, size_t bytes)
    : memory_(memory), data_(memory == Memory::kHeap ? shmem_malloc(bytes) : push_static(bytes)) {
  EXPECT_NE(data_, nullptr) << "no room for " << bytes << " symmetric bytes";
}

Block::~Block() {
  if (memory_ == Memory::kHeap) {
    shmem_free(data_);
  } else {
    shmem_barrier_all();
    arena_used = static_cast<std::byte*>(data_) - arena.data();
  }
}

Members Members::all() { return {0, 1, shmem_n_pes()}; }
Members Members::reversed() { return {shmem_n_pes() - 1, -1, shmem_n_pes()}; }
Members Members::every_other() { return {(shmem_n_pes() - 1) % 2, 2, (shmem_n_pes() + 1) / 2}; }

int Members::rank_of(int pe) const {
  for (int rank = 0; rank < size; ++rank) {
    if (this->pe(rank) == pe) return rank;
  }
  return -1;
}

Team::Team(Members members, shmem_team_t parent) {
  EXPECT_EQ(shmem_team_split_strided(parent, members.start, members.stride, members.size, nullptr,
                                     0, &team_),
            0);
}

Context::Context(shmem_team_t team, long options) {
  EXPECT_EQ(shmem_team_create_ctx(team, options, &ctx_), 0);
}

bool eventually(const std::function<bool()>& ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (; !ready(); std::this_thread::yield()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

void stop(pid_t process) {
  ASSERT_EQ(kill(process, SIGSTOP), 0);
  for (const auto& thread :
       std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task")) {
    for (std::string status; status.find(") T ") == std::string::npos; std::this_thread::yield()) {
      ASSERT_TRUE(std::getline(std::ifstream(thread.path() / "stat"), status));
    }
  }
}

void run_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace pgas::test
