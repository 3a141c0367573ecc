#include "runtime/registration.hpp"

#include "core/error.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

bool needs_no_registration(const AddressMap& addresses, const void* start, size_t bytes) {
  const auto where = addresses.find_reachable(start, bytes);
  return where && where->segment != Segment::kRegistered;
}

}  // namespace

bool register_buffer(Job& job, std::span<std::byte> buffer) {
  Router& router = job.router();
  if (needs_no_registration(router.addresses(), buffer.data(), buffer.size())) return true;
  // Otherwise it would be a peer's put that crashed this PE, and long after the mistake.
  if (needs_no_registration(router.addresses(), buffer.data(), 1) || !try_populate(buffer)) {
    throw Error("the {} bytes at {} are not all writable memory of the program's own",
                buffer.size(), static_cast<void*>(buffer.data()));
  }
  const auto offset = job.registry().reserve(buffer);
  if (!offset || !router.register_memory({Segment::kRegistered, *offset}, buffer)) return false;
  job.serve_neighbours();
  job.registry().add(*offset, buffer);
  debug::tell(&debug::RaceHooks::share, buffer.data(), buffer.size(), "registered");
  return true;
}

void unregister_buffer(Job& job, void* start) {
  Router& router = job.router();
  if (needs_no_registration(router.addresses(), start, 1)) return;
  debug::tell(&debug::Mode::flush);
  const auto offset = job.registry().remove(start);
  if (!offset) throw Error("no registered buffer starts at {}", start);
  router.quiet();  // Our own transfers may be using its registration.
  router.unregister_memory({Segment::kRegistered, *offset});
}

}  // namespace pgas
