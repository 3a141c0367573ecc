#include "world.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <utility>

namespace torture {
namespace {

std::array<std::array<Word, World::kMostWords>, World::kChunks / 2> globals;

}  // namespace

World::World(uint64_t seed) : seed_(seed), random_(seed) {
  // Mostly small, and now and then above every limit at which a path changes.
  words_ = 1 + below(std::array<size_t, 8>{2, 8, 8, 40, 40, 200, 700, kMostWords}[below(8)]);
  heap_ = static_cast<Word*>(shmem_malloc(heap_bytes()));
  for (size_t i = 0; i < n_pes_ * kChunks; ++i) model_.push_back(any_words(words_));
  for (size_t i = 0; i < kChunks; ++i) std::ranges::copy(model(me_, {i}), memory({i}));
  shmem_barrier_all();
}

World::~World() { shmem_free(heap_); }

void World::move_heap() {
  const size_t bytes = heap_bytes() + below(size_t{1} << below(19));
  void* obstacle = shmem_align(size_t{8} << below(10), 1 + below(5000));
  if (below(2) == 0) {
    heap_ = static_cast<Word*>(shmem_realloc(heap_, bytes));
  } else {
    auto* zeros = static_cast<Word*>(shmem_calloc(bytes, 1));
    require_equal(zeros, Words(bytes / sizeof(Word)), "shmem_calloc");
    shmem_getmem(zeros, heap_, heap_bytes(), me_);
    shmem_free(std::exchange(heap_, zeros));
  }
  shmem_free(obstacle);
}

Words World::any_words(size_t count) {
  Words words(count);
  const Word step = any_word() | 1;
  std::ranges::generate(words, [step, next = any_word()]() mutable { return next += step; });
  return words;
}

Word* World::memory(Chunk chunk) const {
  return chunk.index % 2 == 0 ? heap_ + chunk.index / 2 * words_ : globals[chunk.index / 2].data();
}

void World::require(bool holds, std::string_view what) const {
  if (holds) return;
  std::fprintf(stderr, "torture: seed %llu, PE %d of %d: wrong: %s\n",
               static_cast<unsigned long long>(seed_), me_, n_pes_, std::string(what).c_str());
  shmem_global_exit(1);
}

void World::require_equal(const Word* found, std::span<const Word> wanted,
                          std::string_view what) const {
  require(std::equal(wanted.begin(), wanted.end(), found), what);
}

void World::compare_with_model(std::string_view after) {
  shmem_barrier_all();
  for (size_t i = 0; i < kChunks; ++i) require_equal(memory({i}), model(me_, {i}), after);
  shmem_barrier_all();
}

}  // namespace torture
