#include "coll/members.hpp"

#include <algorithm>

namespace pgas::coll {

Members Members::listed(std::vector<int> pes) {
  const auto size = static_cast<int>(pes.size());
  const int stride = size > 1 ? pes[1] - pes[0] : 1;
  Members members(PeSet{size > 0 ? pes[0] : 0, stride, size});
  const auto uneven = [&](int pe, int next) { return next - pe != stride; };
  if (std::ranges::adjacent_find(pes, uneven) == pes.end()) return members;

  auto table = std::make_shared<Table>();
  for (int rank = 0; const int pe : pes) table->ranks[pe] = rank++;
  table->pes = std::move(pes);
  members.table_ = std::move(table);
  return members;
}

Members Members::with_ranks(const PeSet& ranks) const {
  if (table_ == nullptr) return PeSet{pe(ranks.start), strided_.stride * ranks.stride, ranks.size};
  std::vector<int> pes(static_cast<size_t>(ranks.size));
  for (int index = 0; int& member : pes) member = pe(ranks.pe(index++));
  return listed(std::move(pes));
}

int Members::look_up(int member) const noexcept {
  const auto entry = table_->ranks.find(member);
  return entry != table_->ranks.end() ? entry->second : -1;
}

}  // namespace pgas::coll
