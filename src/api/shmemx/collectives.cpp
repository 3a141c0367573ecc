// Collectives on memory that need not be symmetric, blocking and not.

#include <shmemx.h>

#include <cstring>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "coll/in_place.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

using coll::CollectiveArgs;

CollectiveArgs broadcast(const coll::Team& team, void* buffer, size_t bytes, int root) {
  if (!team.members().has_rank(root)) {
    throw Error("root {} is out of range: the team has PEs 0 to {}", root, team.size() - 1);
  }
  return {CollectiveArgs::Kind::kBroadcast, plain_buffer("buffer", buffer, bytes), root};
}

// Also fills `dest` with this PE's operand.
CollectiveArgs reduction(void* dest, const void* source, size_t count, size_t element_bytes,
                         shmemx_operator combine, void* user) {
  if (element_bytes == 0) throw Error("element_bytes is 0");
  const size_t bytes = times(count, element_bytes);
  const std::span result = plain_buffer("dest", dest, bytes);
  const std::span operand = plain_buffer("source", source, bytes);
  debug::use_buffer(debug::LocalBuffer::read(source, bytes));
  if (result.data() != operand.data()) std::memmove(result.data(), operand.data(), bytes);
  return {.kind = CollectiveArgs::Kind::kReduction,
          .buffer = result,
          .op = {element_bytes, nullptr, non_null("combine", combine), user}};
}

debug::InformationFlow flow_of(const CollectiveArgs& args) {
  if (args.kind != CollectiveArgs::Kind::kBroadcast) return {};
  return {debug::InformationFlow::Kind::kFromRoot, args.root};
}

debug::LocalBuffer buffer_of(const coll::Team& team, const CollectiveArgs& args) {
  return {args.buffer.data(), args.buffer.size(),
          args.kind != CollectiveArgs::Kind::kBroadcast || team.rank() != args.root};
}

void start(Job& job, const coll::Team& team, const CollectiveArgs& args, pgas_request* handle) {
  non_null("request", handle);
  Request& request = job.requests().take();
  debug::tell(&debug::RaceHooks::start_collective, &team, flow_of(args), &request);
  debug::use_buffer(buffer_of(team, args), &request);
  job.requests().start(team, args, request);
  *handle = handle_of(&request);
}

// As a request, so that it also advances while the yield hook waits in the library.
void run(Job& job, coll::Team& team, const CollectiveArgs& args) {
  debug::use_buffer(buffer_of(team, args));
  if (coll::try_on_slots(team, args)) return;
  Request& request = job.requests().take();
  job.requests().start(team, args, request);
  job.router().waiter().until([&] { return request.done(); });
  job.requests().release(request);
}

}  // namespace

PGAS_EXPORT void shmemx_broadcast(shmem_team_t team, void* buffer, size_t bytes, int root) {
  with_job(__func__, [&](Job& job) {
    coll::Team& it = team_of(job, team);
    const CollectiveArgs args = broadcast(it, buffer, bytes, root);
    debug::tell(&debug::RaceHooks::narrow_collective, flow_of(args));
    debug::enter_collective(it, debug::argument("bytes", bytes), debug::argument("root", root));
    run(job, it, args);
  });
}

PGAS_EXPORT void shmemx_broadcast_nb(shmem_team_t team, void* buffer, size_t bytes, int root,
                                     pgas_request* request) {
  with_job(__func__, [&](Job& job) {
    const coll::Team& it = team_of(job, team);
    start(job, it, broadcast(it, buffer, bytes, root), request);
  });
}

PGAS_EXPORT void shmemx_reduce(shmem_team_t team, void* dest, const void* source, size_t count,
                               size_t element_bytes, shmemx_operator combine, void* user) {
  with_job(__func__, [&](Job& job) {
    coll::Team& it = team_of(job, team);
    debug::enter_collective(it, debug::argument("count", count),
                            debug::argument("element_bytes", element_bytes));
    run(job, it, reduction(dest, source, count, element_bytes, combine, user));
  });
}

PGAS_EXPORT void shmemx_reduce_nb(shmem_team_t team, void* dest, const void* source, size_t count,
                                  size_t element_bytes, shmemx_operator combine, void* user,
                                  pgas_request* request) {
  with_job(__func__, [&](Job& job) {
    start(job, team_of(job, team), reduction(dest, source, count, element_bytes, combine, user),
          request);
  });
}

PGAS_EXPORT void shmemx_barrier_nb(shmem_team_t team, pgas_request* request) {
  with_job(__func__, [&](Job& job) {
    debug::quiet();
    job.router().quiet();
    start(job, team_of(job, team), {CollectiveArgs::Kind::kBarrier}, request);
  });
}

}  // namespace pgas::api
