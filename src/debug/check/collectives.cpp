// Collectives that differ between their members.
#include <fmt/format.h>

#include <string_view>

#include "coll/reduce.hpp"
#include "core/error.hpp"
#include "debug/check/checks.hpp"
#include "debug/diagnostics.hpp"
#include "debug/program.hpp"

namespace pgas::debug {
namespace {

using Pair = std::array<uint64_t, 2>;
static_assert(sizeof(Pair) <= coll::Group::kSpareBytes);

// A collective element-wise maximum, which also works on an active set.
Pair greatest(coll::Group& group, const Pair& own) {
  auto& shared = *reinterpret_cast<Pair*>(group.router().addresses().local(group.spare()));
  shared = own;
  coll::reduce(group, group.spare(), group.spare(), own.size(),
               coll::kOperator<coll::Max, uint64_t>, coll::Scan::kNo);
  return std::exchange(shared, {});
}

uint64_t hash_of(std::string_view kind, std::span<const Argument> arguments) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  uint64_t hash = std::hash<std::string_view>()(kind);
  for (const Argument& argument : arguments) hash = std::rotl(hash * kOdd, 29) + argument.value;
  return hash;
}

std::string describe(std::span<const Argument> arguments) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : arguments) {
    parts.push_back(fmt::format("{} {}", name, static_cast<int64_t>(value)));
  }
  return fmt::format("{} {}{}{}", CallFrame::current()->call(), Caller::here().describe(),
                     parts.empty() ? "" : ", with ", fmt::join(parts, ", "));
}

// Collective. Only the first member that differs from rank 0 reports the error.
[[noreturn]] void report_difference(coll::Group& group, Location where, uint64_t hash,
                                    const std::string& own) {
  Router& router = group.router();
  Diagnostics::own(router, where).collective_hash = hash;
  Diagnostics::own(router, where).collective = {own};
  group.sync();
  const bool differs = Diagnostics::of(router, where, group.pe(0)).collective_hash != hash;
  const auto claim = static_cast<uint64_t>(differs ? group.size() - group.rank() : 0);
  if (greatest(group, {claim, 0})[0] == claim) {
    throw Error("the PEs make different collective calls\n  PE {}: {}\n  PE {}: {}", group.pe(0),
                Diagnostics::of(router, where, group.pe(0)).collective.view(), router.pe(), own);
  }
  while (true) router.waiter().poll_until([] { return false; });
}

class Collectives final : public Mode {
 public:
  explicit Collectives(Location diagnostics) noexcept : diagnostics_(diagnostics) {}

  void enter_collective(coll::Group& group, const char* kind,
                        std::span<const Argument> arguments) override {
    const uint64_t hash = hash_of(kind, arguments);
    const Pair own{hash, ~hash};
    if (greatest(group, own) != own)
      report_difference(group, diagnostics_, hash, describe(arguments));
  }

 private:
  Location diagnostics_;
};

}  // namespace

std::unique_ptr<Mode> check_collectives(const JobParts& parts) {
  return std::make_unique<Collectives>(parts.diagnostics);
}

}  // namespace pgas::debug
