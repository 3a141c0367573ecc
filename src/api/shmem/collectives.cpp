// Collectives that move data, on teams and on active sets.
#include "api/arguments.hpp"
#include "api/entry.hpp"
#include "coll/movement.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using coll::Group;
using debug::argument;
using debug::LocalBuffer;

Location writable(Group& group, void* dest, size_t bytes) {
  return symmetric_in(group, "dest", dest, bytes, Access::kWrite);
}

Location readable(Group& group, const void* source, size_t bytes) {
  return symmetric_in(group, "source", source, bytes, Access::kRead);
}

size_t for_all(const Group& group, size_t each) {
  return times(each, static_cast<size_t>(group.size()));
}

// The deprecated broadcasts leave the root's dest alone.
enum class RootDest { kFilled, kUntouched };

template <RootDest Root>
void broadcast(Group& group, size_t element_bytes, void* dest, const void* source, size_t count,
               int root) {
  if (root < 0 || root >= group.size()) {
    throw Error("PE_root {} is out of range: the group has PEs 0 to {}", root, group.size() - 1);
  }
  const size_t bytes = times(count, element_bytes);
  const bool wanted = Root == RootDest::kFilled || group.rank() != root;
  const auto to = wanted ? std::optional(writable(group, dest, bytes)) : std::nullopt;
  const Location from = readable(group, source, bytes);
  debug::tell(&debug::RaceHooks::narrow_collective,
              debug::InformationFlow{debug::InformationFlow::Kind::kFromRoot, root});
  debug::enter_collective(group, argument("nelems", count), argument("PE_root", root),
                          argument("source at offset", from.offset));
  if (group.rank() == root) debug::use_buffer(LocalBuffer::read(source, bytes));
  if (group.rank() != root || (wanted && dest != source))
    debug::use_buffer(LocalBuffer::written(dest, bytes));
  coll::broadcast(group, to, from, bytes, root);
}

void collect(Group& group, size_t element_bytes, void* dest, const void* source, size_t count) {
  const size_t bytes = times(count, element_bytes);
  debug::enter_collective(group);
  size_t filled = 0;
  coll::allgatherv(
      group, [&](size_t total) { return writable(group, dest, filled = total); },
      readable(group, source, bytes), bytes);
  use_buffers(dest, filled, source, bytes);
}

void fcollect(Group& group, size_t element_bytes, void* dest, const void* source, size_t count) {
  const size_t bytes = times(count, element_bytes);
  const Location to = writable(group, dest, for_all(group, bytes));
  const Location from = readable(group, source, bytes);
  enter_symmetric_collective(group, count, to, from);
  use_buffers(dest, for_all(group, bytes), source, bytes);
  coll::allgather(group, to, from, bytes);
}

void alltoall(Group& group, size_t element_bytes, void* dest, const void* source, size_t count) {
  const size_t bytes = times(count, element_bytes);
  const size_t total = for_all(group, bytes);
  const Location to = writable(group, dest, total);
  const Location from = readable(group, source, total);
  enter_symmetric_collective(group, count, to, from);
  use_buffers(dest, total, source, total);
  coll::all_to_all(group, to, from, bytes);
}

void alltoalls(Group& group, size_t element_bytes, void* dest, const void* source, ptrdiff_t dst,
               ptrdiff_t sst, size_t count) {
  if (count == 0 || (dst == 1 && sst == 1)) {
    return alltoall(group, element_bytes, dest, source, count);
  }
  const Strides shape = strides_of(element_bytes, dst, sst, 1, count);
  const auto extent = [&](size_t step) {
    return extent_of(for_all(group, count), step, element_bytes);
  };
  const Location to = writable(group, dest, extent(shape.dest_step));
  const Location from = readable(group, source, extent(shape.source_step));
  enter_symmetric_collective(group, count, to, from, argument("dst", dst), argument("sst", sst));
  const size_t elements = for_all(group, count);
  debug::use_buffer(LocalBuffer::read(source, element_bytes).repeated(elements, shape.source_step));
  debug::use_buffer(LocalBuffer::written(dest, element_bytes).repeated(elements, shape.dest_step));
  coll::all_to_all(group, to, from, shape);
}

// Each collective is compiled once for all types, which differ only in `element_bytes`.
template <auto Collective, class... Arguments>
[[gnu::noinline]] int on_team(size_t element_bytes, Call call, shmem_team_t team, void* dest,
                              const void* source, Arguments... arguments) {
  with_job(call, [&](Job& job) {
    Collective(team_of(job, team), element_bytes, dest, source, arguments...);
  });
  return 0;
}

template <auto Collective, class... Arguments>
[[gnu::noinline]] void on_active_set(size_t element_bytes, Call call, ActiveSetArguments set,
                                     void* dest, const void* source, Arguments... arguments) {
  with_job(call, [&](Job& job) {
    Collective(active_set_of(job, set).group(), element_bytes, dest, source, arguments...);
  });
}

#define PGAS_COLLECTIVE(name, for_team, for_active_set)                  \
  template <class T>                                                     \
  int do_##name(Call call, shmem_team_t team, auto... arguments) {       \
    return on_team<for_team>(sizeof(T), call, team, arguments...);       \
  }                                                                      \
  template <class T>                                                     \
  void do_##name(Call call, ActiveSetArguments set, auto... arguments) { \
    on_active_set<for_active_set>(sizeof(T), call, set, arguments...);   \
  }

PGAS_COLLECTIVE(broadcast, broadcast<RootDest::kFilled>, broadcast<RootDest::kUntouched>)
PGAS_COLLECTIVE(collect, collect, collect)
PGAS_COLLECTIVE(fcollect, fcollect, fcollect)
PGAS_COLLECTIVE(alltoall, alltoall, alltoall)
PGAS_COLLECTIVE(alltoalls, alltoalls, alltoalls)

}  // namespace

PGAS_MOVEMENT_CALLS(PGAS_DEFINE)

}  // namespace pgas::api
