// Reductions and scans, on teams and on active sets.
#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "coll/reduce.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using coll::Operator;
using coll::Scan;

void reduce_in(coll::Group& group, void* dest, const void* source, size_t count, const Operator& op,
               Scan scan) {
  const size_t bytes = times(count, op.element_bytes);
  const Location to = symmetric_in(group, "dest", dest, bytes, Access::kWrite);
  const Location from = symmetric_in(group, "source", source, bytes, Access::kRead);
  if (scan != Scan::kNo) {
    debug::tell(&debug::RaceHooks::narrow_collective,
                debug::InformationFlow{debug::InformationFlow::Kind::kUpwards});
  }
  enter_symmetric_collective(group, count, to, from);
  use_buffers(dest, bytes, source, bytes);
  coll::reduce(group, to, from, count, op, scan);
}

[[gnu::noinline]] int reduce(const Operator& op, Scan scan, Call call, shmem_team_t team,
                             void* dest, const void* source, size_t count) {
  with_job(call, [&](Job& job) { reduce_in(team_of(job, team), dest, source, count, op, scan); });
  return 0;
}

[[gnu::noinline]] void reduce(const Operator& op, Scan scan, Call call, ActiveSetArguments set,
                              void* dest, const void* source, int count, const void* /*work*/) {
  with_job(call, [&](Job& job) {
    if (count < 0) throw Error("nreduce is {}, which is negative", count);
    reduce_in(active_set_of(job, set).group(), dest, source, static_cast<size_t>(count), op, scan);
  });
}

template <class Op, class T, Scan Over = Scan::kNo>
auto reduce_with(auto... arguments) {
  return reduce(coll::kOperator<Op, T>, Over, arguments...);
}

PGAS_SPELL(and_reduce, reduce_with<coll::And, T>)
PGAS_SPELL(or_reduce, reduce_with<coll::Or, T>)
PGAS_SPELL(xor_reduce, reduce_with<coll::Xor, T>)
PGAS_SPELL(max_reduce, reduce_with<coll::Max, T>)
PGAS_SPELL(min_reduce, reduce_with<coll::Min, T>)
PGAS_SPELL(sum_reduce, reduce_with<coll::Sum, T>)
PGAS_SPELL(prod_reduce, reduce_with<coll::Product, T>)
PGAS_SPELL(sum_inscan, reduce_with<coll::Sum, T, Scan::kInclusive>)
PGAS_SPELL(sum_exscan, reduce_with<coll::Sum, T, Scan::kExclusive>)

}  // namespace

PGAS_REDUCE_CALLS(PGAS_DEFINE)

}  // namespace pgas::api
