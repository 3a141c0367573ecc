// A phase of puts, gets, atomics, signals, locks and messages. It has no race, because each chunk
// of each PE is written by one thread, or only read, or changed only in ways that commute.
#include <algorithm>
#include <array>
#include <functional>
#include <thread>
#include <tuple>

#include "world.hpp"

namespace torture {
namespace {

std::array<uint64_t, World::kChunks> signals;
std::array<long, World::kChunks> locks;

using Step = std::function<void(shmem_ctx_t)>;

struct Actor {
  int pe;
  size_t thread;
};

// Some words of one PE's chunk.
struct Target {
  int pe;
  Chunk chunk;
  size_t first;
  size_t count;
};

// With no payload, the handler checks what a fence has put before the message.
struct Header {
  Target target;
  Word last;
};

class Phase {
 public:
  Phase(World& world, pgas_channel channel, int copy_handler, int threads)
      : world_(world), channel_(channel), copy_handler_(copy_handler), steps_(threads) {
    for (int pe = 0; pe < world.n_pes(); ++pe) {
      for (size_t index = 0; index < World::kChunks; ++index) plan(pe, {index});
    }
  }

  void run() {
    std::mt19937_64 order(world_.any_word() + world_.me());
    const bool own_contexts = world_.below(2) == 0;
    const bool in_sessions = world_.below(3) == 0;
    const auto work = [&](const std::vector<Step>& steps) {
      shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
      if (own_contexts) world_.require(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0, "a context");
      if (in_sessions) shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
      for (const Step& step : steps) step(ctx);
      if (in_sessions) shmem_ctx_session_stop(ctx);
      own_contexts ? shmem_ctx_destroy(ctx) : shmem_quiet();
    };
    for (std::vector<Step>& steps : steps_) std::ranges::shuffle(steps, order);
    {
      std::vector<std::jthread> others;
      for (size_t thread = 1; thread < steps_.size(); ++thread) {
        others.emplace_back(work, std::cref(steps_[thread]));
      }
      work(steps_[0]);
    }
    for (const auto& check : checks_) check();
    pgas_am_barrier(channel_);
  }

 private:
  void plan(int pe, Chunk chunk) {
    const size_t role = world_.below(11);
    if (role == 10) return plan_burst(any_actor(), any_target(pe, chunk));
    if (role < 3) return plan_put(any_actor(), any_target(pe, chunk));
    if (role == 3) return plan_signal(any_actor(), any_target(pe, chunk));
    if (role == 4) return plan_message(any_actor(), any_target(pe, chunk));
    if (role == 5) return plan_exchange(any_actor(), any_target(pe, chunk));
    const bool adding = world_.below(2) == 0;
    const Target word = any_target(pe, chunk);
    for (size_t left = world_.below(5); left > 0; --left) {
      if (role == 6) plan_update(any_actor(), word, adding);
      if (role == 7) plan_locked_update({world_.any_pe(), 0}, word);  // A lock is a PE's.
      if (role > 7) plan_get(any_actor(), any_target(pe, chunk));
    }
  }

  void plan_put(Actor actor, Target to) {
    const size_t way = world_.below(7);
    const size_t stride = way == 0 ? 1 + world_.below(3) : 1;
    if (way == 0) to.count = std::min(to.count, kMostStrided);
    const Words data = write(to, stride);
    add(actor, [=, this, dest = address(to)](shmem_ctx_t ctx) {
      const size_t count = data.size();
      if (way == 0)
        return shmem_iput(ctx, dest, data.data(), static_cast<ptrdiff_t>(stride), 1, count, to.pe);
      if (way == 1) {
        pgas_request request = nullptr;
        shmemx_put_nb(dest, data.data(), count * sizeof(Word), to.pe, &request);
        world_.require(pgas_wait(&request, nullptr) == PGAS_OK, "shmemx_put_nb");
      } else if (way == 2) {
        Words overwritten(count, 0xdead);
        shmem_put(ctx, dest, overwritten.data(), count, to.pe);
        std::ranges::fill(overwritten, 0);
        shmem_ctx_fence(ctx);
        shmem_put(ctx, dest, data.data(), count, to.pe);
      } else if (way == 3) {
        shmem_put(ctx, dest + 1, data.data() + 1, count - 1, to.pe);
        shmem_p(ctx, dest, data[0], to.pe);
      } else {
        shmem_put_nbi(ctx, dest, data.data(), count, to.pe);
        if (way == 4) return;
        way == 5 ? shmem_ctx_quiet(ctx) : shmem_ctx_pe_quiet(ctx, &to.pe, 1);
        world_.require(shmem_g(ctx, dest + count - 1, to.pe) == data.back(), "a get after a quiet");
      }
    });
  }

  // Passes over the same words, word by word or all at once, with a fence after each. The small
  // operations come fast enough to be packed.
  void plan_burst(Actor actor, Target to) {
    enum Way : uint8_t { kPut, kPutWords, kAddWords, kFetchAddWords, kWays };
    to.count = std::min(to.count, kMostInABurst);
    std::vector<std::tuple<size_t, Words, Words>> passes;  // The way, the data, the words before.
    for (size_t left = 1 + world_.below(4); left > 0; --left) {
      const std::span words = modelled(to);
      const auto& [way, data, before] = passes.emplace_back(
          world_.below(kWays), world_.any_words(to.count), Words(words.begin(), words.end()));
      for (size_t i = 0; i < to.count; ++i) words[i] = data[i] + (way >= kAddWords ? before[i] : 0);
    }
    add(actor, [=, this, dest = address(to)](shmem_ctx_t ctx) {
      for (const auto& [way, data, before] : passes) {
        Words found(to.count);
        if (way == kPut) shmem_put_nbi(ctx, dest, data.data(), to.count, to.pe);
        for (size_t i = 0; i < to.count; ++i) {
          if (way == kPutWords) shmem_p(ctx, dest + i, data[i], to.pe);
          if (way == kAddWords) shmem_atomic_add(ctx, dest + i, data[i], to.pe);
          if (way == kFetchAddWords)
            shmem_atomic_fetch_add_nbi(ctx, &found[i], dest + i, data[i], to.pe);
        }
        way == kFetchAddWords ? shmem_ctx_quiet(ctx) : shmem_ctx_fence(ctx);
        if (way == kFetchAddWords)
          world_.require_equal(found.data(), before, "a burst that fetches");
      }
    });
  }

  void plan_signal(Actor actor, Target to) {
    const Words data = write(to);
    const uint64_t value = world_.any_word();
    uint64_t* signal = &signals[to.chunk.index];
    const bool apart = world_.below(2) == 0;
    add(actor, [=, dest = address(to)](shmem_ctx_t ctx) {
      if (!apart)
        return shmem_put_signal_nbi(ctx, dest, data.data(), data.size(), signal, value,
                                    SHMEM_SIGNAL_SET, to.pe);
      shmem_put(ctx, dest, data.data(), data.size(), to.pe);
      shmem_ctx_fence(ctx);
      shmem_ctx_signal_set(ctx, signal, value, to.pe);
    });
    if (to.pe != world_.me()) return;
    checks_.emplace_back([=, this] {
      shmem_signal_wait_until(signal, SHMEM_CMP_EQ, value);
      world_.require_equal(address(to), data, "the data before a signal");
    });
  }

  void plan_message(Actor actor, Target to) {
    const Words data = write(to);
    const size_t bytes = data.size() * sizeof(Word);
    const size_t way = world_.below(3);
    add(actor, [=, this](shmem_ctx_t) {
      const Header header{to, data.back()};
      if (way == 2) {
        shmem_put(address(to), data.data(), data.size(), to.pe);
        shmem_fence();
      }
      const pgas_status status =
          way == 0 ? pgas_send(channel_, to.pe, to.chunk.index, data.data(), bytes)
                   : pgas_am_send(channel_, to.pe, copy_handler_, &header, sizeof header,
                                  data.data(), way == 1 ? bytes : 0);
      world_.require(status == PGAS_OK, "a send");
    });
    if (way != 0 || to.pe != world_.me()) return;
    pgas_request request = nullptr;
    pgas_recv_nb(channel_, PGAS_ANY_PE, to.chunk.index, 0, address(to), bytes, &request);
    checks_.emplace_back([=, this]() mutable {
      pgas_receipt receipt{};
      world_.require(pgas_wait(&request, &receipt) == PGAS_OK && receipt.source == actor.pe &&
                         receipt.bytes == bytes,
                     "a receipt");
    });
  }

  void plan_exchange(Actor actor, Target to) {
    const Word old = modelled(to)[0];
    const Word middle = world_.any_word();
    const Word last = modelled(to)[0] = world_.any_word();
    add(actor, [=, this, word = address(to)](shmem_ctx_t ctx) {
      world_.require(shmem_atomic_swap(ctx, word, middle, to.pe) == old, "a swap");
      world_.require(shmem_atomic_compare_swap(ctx, word, ~middle, old, to.pe) == middle,
                     "a swap that must fail");
      shmem_atomic_set(ctx, word, ~last, to.pe);
      shmem_ctx_fence(ctx);
      world_.require(shmem_atomic_compare_swap(ctx, word, ~last, last, to.pe) == ~last,
                     "a swap after a fence");
    });
  }

  // Sums take whole words. The rest take halves, which another executor may perform.
  void plan_update(Actor actor, Target to, bool adding) {
    const Word operand = world_.any_word();
    const bool fetching = world_.below(2) == 0;
    Word& word = modelled(to)[0];
    word = adding ? word + operand : word ^ (operand << 32 | (operand & UINT32_MAX));
    add(actor, [=, whole = address(to)](shmem_ctx_t ctx) {
      if (adding && fetching)
        return static_cast<void>(shmem_atomic_fetch_add(ctx, whole, operand, to.pe));
      if (adding) return shmem_atomic_add(ctx, whole, operand, to.pe);
      auto* halves = reinterpret_cast<uint32_t*>(whole);
      shmem_atomic_xor(ctx, halves, static_cast<uint32_t>(operand), to.pe);
      shmem_atomic_fetch_xor(ctx, halves + 1, static_cast<uint32_t>(operand), to.pe);
    });
  }

  void plan_locked_update(Actor actor, Target to) {
    const Word amount = world_.any_word();
    modelled(to)[0] += amount;
    add(actor, [=, word = address(to), lock = &locks[to.chunk.index]](shmem_ctx_t) {
      if (amount % 2 == 0 || shmem_test_lock(lock) != 0) shmem_set_lock(lock);
      const Word before = shmem_g(word, to.pe);
      std::this_thread::yield();  // Or a lock that let others in would hardly ever show.
      shmem_p(word, before + amount, to.pe);
      shmem_clear_lock(lock);
    });
  }

  void plan_get(Actor actor, Target from) {
    const size_t way = world_.below(5);
    if (way >= 3) from.count = std::min(from.count, way == 3 ? kMostStrided : 1);
    const Words wanted(modelled(from).begin(), modelled(from).end());
    add(actor, [=, this, source = address(from)](shmem_ctx_t ctx) {
      Words found(from.count);
      pgas_request request = nullptr;
      if (way == 0) shmem_get(ctx, found.data(), source, from.count, from.pe);
      if (way == 1) shmem_get_nbi(ctx, found.data(), source, from.count, from.pe);
      if (way == 2)
        shmemx_get_nb(found.data(), source, from.count * sizeof(Word), from.pe, &request);
      if (way == 3) shmem_iget(ctx, found.data(), source, 1, 1, from.count, from.pe);
      if (way == 4) shmem_atomic_fetch_nbi(ctx, found.data(), source, from.pe);
      if (way == 1 || way == 4) shmem_ctx_quiet(ctx);
      if (way == 2) pgas_wait(&request, nullptr);
      world_.require_equal(found.data(), wanted, "a get");
    });
  }

  static constexpr size_t kMostStrided = 50;
  static constexpr size_t kMostInABurst = 200;

  Actor any_actor() { return {world_.any_pe(), world_.below(steps_.size())}; }

  Target any_target(int pe, Chunk chunk) {
    const size_t first = world_.below(world_.words()) / 2;
    return {pe, chunk, first, 1 + world_.below(world_.words() - first)};
  }

  Word* address(Target target) const { return world_.memory(target.chunk) + target.first; }
  std::span<Word> modelled(Target target) {
    return std::span(world_.model(target.pe, target.chunk)).subspan(target.first, target.count);
  }

  // Draws new words for the target, and enters them in the model.
  Words write(Target to, size_t stride = 1) {
    Words data = world_.any_words((to.count + stride - 1) / stride);
    for (size_t i = 0; i < data.size(); ++i) modelled(to)[i * stride] = data[i];
    return data;
  }

  void add(Actor actor, Step step) {
    if (actor.pe == world_.me()) steps_[actor.thread].push_back(std::move(step));
  }

  World& world_;
  pgas_channel channel_;
  int copy_handler_;
  std::vector<std::vector<Step>> steps_;  // Of each thread of this PE.
  std::vector<std::function<void()>> checks_;
};

}  // namespace

void copy_into_chunk(const pgas_message* message, void* world) {
  const auto& [target, last] = *static_cast<const Header*>(message->header);
  Word* dest = static_cast<World*>(world)->memory(target.chunk) + target.first;
  std::copy_n(static_cast<const Word*>(message->payload), message->bytes / sizeof(Word), dest);
  static_cast<World*>(world)->require(dest[target.count - 1] == last, "the data of a message");
}

void run_transfers(World& world, pgas_channel channel, int copy_handler, int threads) {
  Phase(world, channel, copy_handler, threads).run();
}

}  // namespace torture
