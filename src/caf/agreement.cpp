#include "caf/agreement.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "caf/error.hpp"
#include "caf/statement.hpp"

namespace pgas::caf {
namespace {

// With this much data, a ballot on one node shares a cache line with the word that announces it.
constexpr size_t kMostDataOnOneNode = 24;

void merge(void* left, const void* right, size_t count, void* /*user*/) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<std::byte*>(left)[i] |= static_cast<const std::byte*>(right)[i];
  }
}

std::string describe(Collective statement, size_t bytes, int image) {
  constexpr std::array kNames{"",           "",          "SYNC ALL",    "SYNC TEAM", "ALLOCATE",
                              "DEALLOCATE", "FORM TEAM", "CHANGE TEAM", "END TEAM",  "CO_BROADCAST",
                              "CO_SUM",     "CO_MIN",    "CO_MAX",      "CO_REDUCE"};
  static_assert(kNames.size() == static_cast<size_t>(Collective::kReduce) + 1);
  std::string text = kNames[static_cast<size_t>(statement)];
  if (statement == Collective::kAllocate || statement >= Collective::kBroadcast) {
    text += fmt::format(" of {} bytes", bytes);
  }
  if (image == 0) return text;
  return fmt::format("{} with {}_IMAGE={}", text,
                     statement == Collective::kBroadcast ? "SOURCE" : "RESULT", image);
}

}  // namespace

const Operator kMerge{merge};

void Absences::check() const {
  if (stopped != 0) throw Error(Condition::kStoppedImage, "image {} has stopped", stopped);
  if (failed != 0) throw Error(Condition::kFailedImage, "image {} has failed", failed);
}

size_t agreement_capacity(const Team& team) noexcept {
  return team.job_has_one_node() ? kMostDataOnOneNode : Ballot::kMostData;
}

Absences agree(const Team& team, Proposal proposal, std::span<std::byte> data, const Operator& op) {
  Ballot ballot(team, proposal);
  ballot.carry(data, op);
  if (team.parent() != nullptr) Statement::current().awaits("the other images of its team");
  ballot.cast();
  if (ballot.statement() == Collective::kMismatch) ballot.throw_mismatch();
  const Absences absences = ballot.absences();
  if (absences.stopped == 0 && absences.failed == 0) {
    std::copy_n(ballot.data(), data.size(), data.data());
  }
  return absences;
}

Ballot::Ballot(const Team& team, Proposal proposal, Absences absences) noexcept
    : team_(team),
      capacity_(agreement_capacity(team)),
      own_{proposal.bytes, static_cast<uint8_t>(proposal.statement),
           static_cast<uint32_t>(proposal.image), team.this_image()} {
  sheet_.call = own_;
  sheet_.absences = absences;
  // The constant size is the faster.
  std::memset(sheet_.data.data(), 0, kMostDataOnOneNode);
  std::fill(&sheet_.data[kMostDataOnOneNode], sheet_.data.data() + capacity_, std::byte{});
}

void Ballot::carry(std::span<const std::byte> data, const Operator& op) noexcept {
  std::ranges::copy(data, sheet_.data.begin());
  data_bytes_ = data.size();
  op_ = op;
}

size_t Ballot::sheet_bytes() const noexcept { return offsetof(Sheet, data) + capacity_; }

void Ballot::cast() {
  if (team_.parent() == nullptr) {
    return shmemx_reduce(team_.handle(), &sheet_, &sheet_, 1, sheet_bytes(), combine, this);
  }
  pgas_request request = start();
  pgas_wait(&request, nullptr);
}

pgas_request Ballot::start() {
  pgas_request request = nullptr;
  shmemx_reduce_nb(team_.handle(), &sheet_, &sheet_, 1, sheet_bytes(), combine, this, &request);
  return request;
}

void Ballot::combine(void* left_sheet, const void* right_sheet, size_t /*count*/,
                     void* ballot) noexcept {
  constexpr auto kNone = static_cast<uint8_t>(Collective::kNone);
  constexpr auto kMismatch = static_cast<uint8_t>(Collective::kMismatch);
  auto& left = *static_cast<Sheet*>(left_sheet);
  const auto& right = *static_cast<const Sheet*>(right_sheet);
  const auto& own = *static_cast<const Ballot*>(ballot);

  if (left.absences.stopped == 0) left.absences.stopped = right.absences.stopped;
  if (left.absences.failed == 0) left.absences.failed = right.absences.failed;
  if (left.call.statement == kMismatch || right.call.statement == kNone) return;

  if (left.call.statement == kNone || right.call.statement == kMismatch) {
    left.call = right.call;
    std::memcpy(left.data.data(), right.data.data(), own.capacity_);
  } else if (!left.call.matches(right.call)) {
    const Difference difference{right.call, static_cast<Collective>(left.call.statement)};
    static_assert(sizeof difference <= kMostDataOnOneNode);
    std::memcpy(left.data.data(), &difference, sizeof difference);
    left.call.statement = kMismatch;
  } else if (own.data_bytes_ != 0 && own.own_.matches(left.call)) {
    // The operator may need more alignment than a Sheet has.
    alignas(std::max_align_t) std::array<std::byte, kMostData> result;
    alignas(std::max_align_t) std::array<std::byte, kMostData> operand;
    std::memcpy(result.data(), left.data.data(), own.data_bytes_);
    std::memcpy(operand.data(), right.data.data(), own.data_bytes_);
    own.op_.apply(result.data(), operand.data(), own.data_bytes_ / own.op_.element_bytes,
                  own.op_.user);
    std::memcpy(left.data.data(), result.data(), own.data_bytes_);
  }
}

void Ballot::throw_mismatch() const {
  Difference difference;
  std::memcpy(&difference, data(), sizeof difference);
  const Call& first = sheet_.call;
  const Call& second = difference.second;
  throw Error("image {} executes {}, but image {} executes {}", first.caller,
              describe(difference.statement_of_first, first.bytes, first.image), second.caller,
              describe(static_cast<Collective>(second.statement), second.bytes, second.image));
}

}  // namespace pgas::caf
