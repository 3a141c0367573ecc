// Every collective statement begins with one small reduction, its agreement. That tells all images
// whether they execute the same statement, and whether one has stopped or failed. An image that has
// ended goes on taking part, so nobody waits for it in vain. It can, as all agreements have one
// size.
#pragma once

#include <shmemx.h>

#include <array>
#include <span>
#include <vector>

#include "caf/team.hpp"

namespace pgas::caf {

struct Operator {
  shmemx_operator apply = nullptr;
  void* user = nullptr;
  size_t element_bytes = 1;
};

// Merges buffers in which each byte is zero on all images but one.
extern const Operator kMerge;

enum class Collective : uint8_t {
  kNone,  // From an image that has ended.
  kMismatch,
  kSyncAll,
  kSyncTeam,
  kAllocate,
  kDeallocate,
  kFormTeam,
  kChangeTeam,
  kEndTeam,
  kBroadcast,
  kSum,
  kMin,
  kMax,
  kReduce,
};

// What all images must give alike.
struct Proposal {
  Collective statement;
  size_t bytes = 0;
  int image = 0;  // SOURCE_IMAGE or RESULT_IMAGE.
};

// The lowest index of an image that has stopped, and of one that has failed, or 0 for none.
struct Absences {
  // Throws if there is one.
  void check() const;

  int stopped = 0;
  int failed = 0;
};

// The most data that an agreement can reduce on the way.
size_t agreement_capacity(const Team& team) noexcept;

// Collective. Reduces `data` in place unless an image is absent. It throws if proposals differ.
Absences agree(const Team& team, Proposal proposal, std::span<std::byte> data = {},
               const Operator& op = {});

// Collective over images that have agreed.
template <class T>
std::vector<T> allgather(const Team& team, const T& own) {
  std::vector<T> all(static_cast<size_t>(team.size()));
  all[static_cast<size_t>(team.this_image() - 1)] = own;
  shmemx_reduce(team.handle(), all.data(), all.data(), all.size() * sizeof(T), 1, kMerge.apply,
                nullptr);
  return all;
}

// One image's part in one agreement.
class Ballot {
 public:
  static constexpr size_t kMostData = 208;

  Ballot(const Team& team, Proposal proposal, Absences absences = {}) noexcept;
  Ballot(const Ballot&) = delete;
  Ballot& operator=(const Ballot&) = delete;
  ~Ballot() = default;

  void carry(std::span<const std::byte> data, const Operator& op) noexcept;

  // The initial team's agreements block, which is faster. Those of other teams are requests, so
  // that an image which has ended can be in all at once.
  void cast();
  pgas_request start();

  // These describe the outcome.
  Collective statement() const noexcept { return static_cast<Collective>(sheet_.call.statement); }
  Absences absences() const noexcept { return sheet_.absences; }
  const std::byte* data() const noexcept { return sheet_.data.data(); }
  [[noreturn]] void throw_mismatch() const;

 private:
  struct Call {
    bool matches(const Call& other) const noexcept {
      return bytes == other.bytes && statement == other.statement && image == other.image;
    }

    size_t bytes;
    uint32_t statement : 8;
    uint32_t image : 24;
    int caller;
  };

  struct Difference {
    Call second;
    Collective statement_of_first;
  };

  // Only the start of `data` travels, as agreement_capacity() says. After a mismatch it holds a
  // Difference.
  struct Sheet {
    Call call;
    Absences absences;
    std::array<std::byte, kMostData> data;
  };

  size_t sheet_bytes() const noexcept;
  static void combine(void* left, const void* right, size_t count, void* ballot) noexcept;

  const Team& team_;
  size_t capacity_;
  Call own_;
  Operator op_;
  size_t data_bytes_ = 0;
  Sheet sheet_;
};

}  // namespace pgas::caf
