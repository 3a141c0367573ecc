#include "debug/race/sites.hpp"

#include <shmem.h>

#include "debug/program.hpp"

namespace pgas::debug::race {
namespace {

constexpr SiteId kUnknownSite = 0;

// Typedefs of one type are one type, and so are `long` and `long long`.
template <class T>
constexpr uint8_t kAtomicType = sizeof(T) | std::is_signed_v<T> << 4 | std::is_integral_v<T> << 5;

// The type is in the function's name. Passing it down would slow the calls that no mode watches.
uint8_t atomic_type_of(std::string_view function) {
  if (function.find("signal") != std::string_view::npos) return kAtomicType<uint64_t>;
#define PGAS_MATCH(unused, N, T) \
  if (function.find(#N "_") != std::string_view::npos) return kAtomicType<T>;
  PGAS_EXTENDED_AMO_TYPES(PGAS_MATCH, )
#undef PGAS_MATCH
  return Access::kAnyType;
}

}  // namespace

Sites::Site Sites::of_this_call() {
  return find({Caller::here().return_address(), CallFrame::current()->function()});
}

Sites::Site Sites::find(Origin origin) {
  const auto [entry, added] = known_.try_emplace(origin);
  if (!added) return entry->second;
  const auto [return_address, function] = origin;
  const SiteId id = known_.size() < kMostSites ? known_.size() : kUnknownSite;
  if (id != kUnknownSite) {
    const CallFrame* frame = function != nullptr ? CallFrame::current() : nullptr;
    reinterpret_cast<SiteText*>(router_.addresses().local(shared_))[id] = {
        {frame != nullptr ? frame->call() : ""},
        {Caller(return_address).describe()},
        frame != nullptr && frame->statement() != nullptr};
  }
  return entry->second = {id, function != nullptr ? atomic_type_of(function) : Access::kAnyType};
}

SiteText Sites::text_of(int pe, SiteId site) const {
  if (site == kUnknownSite || site >= kMostSites) {
    // A return address means nothing to another PE.
    return {{}, {Caller(pe == router_.pe() ? site : kUnknownSite).describe()}, false};
  }
  SiteText text{};
  router_.get(pe, &text, shared_ + site * sizeof text, sizeof text);
  return text;
}

}  // namespace pgas::debug::race
