#include "net/tcp/address_set.hpp"

#include <algorithm>
#include <vector>

namespace pgas {
namespace {

IpPrefix common_prefix(const IpPrefix& one, const IpPrefix& other) {
  return {one.address,
          std::min({one.bits, other.bits, one.address.bits_in_common_with(other.address)})};
}

// Takes them in order, and drops each that another holds.
std::vector<IpPrefix> widest_of(const std::vector<IpPrefix>& all) {
  std::vector<IpPrefix> kept;
  for (IpPrefix next : all) {
    while (!kept.empty() && (kept.back().holds(next.address) || next.holds(kept.back().address))) {
      next = common_prefix(kept.back(), next);
      kept.pop_back();
    }
    kept.push_back(next);
  }
  return kept;
}

}  // namespace

bool AddressSet::holds(const IpAddress& address) const noexcept {
  return std::ranges::any_of(prefixes(), [&](const IpPrefix& it) { return it.holds(address); });
}

void AddressSet::add(std::span<const IpPrefix> more) {
  std::vector all(more.begin(), more.end());
  all.insert(all.end(), prefixes().begin(), prefixes().end());
  std::ranges::sort(all, {}, [](const IpPrefix& it) { return it.address.bytes; });
  for (all = widest_of(all); all.size() > kMostPrefixes; all = widest_of(all)) {
    const auto with_next = [&](size_t index) { return common_prefix(all[index], all[index + 1]); };
    size_t closest = 0;
    for (size_t index = 1; index + 1 < all.size(); ++index) {
      if (with_next(index).bits > with_next(closest).bits) closest = index;
    }
    all[closest] = with_next(closest);
  }
  count_ = all.size();
  std::ranges::copy(all, prefixes_.begin());
}

}  // namespace pgas
