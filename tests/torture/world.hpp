// The memory of a random program, and what a sequential run of it would leave there.
#pragma once

#include <pgas/am.h>
#include <shmemx.h>

#include <cstdint>
#include <random>
#include <span>
#include <string_view>
#include <vector>

namespace torture {

using Word = uint64_t;
using Words = std::vector<Word>;

// The same place on every PE.
struct Chunk {
  size_t index;
};

// Every PE draws the same numbers, and keeps the model of all.
class World {
 public:
  static constexpr size_t kChunks = 8;  // Half in the heap, and half in global variables.
  static constexpr size_t kMostWords = 5000;

  // These three are collective.
  explicit World(uint64_t seed);
  ~World();
  void move_heap();

  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int me() const { return me_; }
  int n_pes() const { return n_pes_; }
  size_t words() const { return words_; }  // In a chunk.

  size_t below(size_t limit) { return random_() % limit; }
  int any_pe() { return static_cast<int>(below(n_pes_)); }
  Word any_word() { return random_(); }
  Words any_words(size_t count);

  Word* memory(Chunk chunk) const;
  Words& model(int pe, Chunk chunk) { return model_[pe * kChunks + chunk.index]; }

  // These end the job, and name the seed.
  void require(bool holds, std::string_view what) const;
  void require_equal(const Word* found, std::span<const Word> wanted, std::string_view what) const;

  // Collective, and a barrier on both sides.
  void compare_with_model(std::string_view after);

 private:
  size_t heap_bytes() const { return kChunks / 2 * words_ * sizeof(Word); }

  uint64_t seed_;
  std::mt19937_64 random_;
  int me_ = shmem_my_pe();
  int n_pes_ = shmem_n_pes();
  size_t words_;
  Word* heap_;
  std::vector<Words> model_;
};

// Each is one phase of a program, and is collective.
void run_transfers(World& world, pgas_channel channel, int copy_handler, int threads);
void run_collectives(World& world);

// The handler that run_transfers() needs. `world` is the one that is running.
void copy_into_chunk(const pgas_message* message, void* world);

}  // namespace torture
