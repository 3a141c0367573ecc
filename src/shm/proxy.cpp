#include "shm/proxy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/progress/no_yield.hpp"
#include "memory/portable_address.hpp"
#include "core/os/thread.hpp"

namespace pgas::shm {
namespace {

constexpr size_t kPieceBytes = 120 * kKiB;

struct Desk {
  enum class Kind : uint8_t { kPut, kGet, kAtomic };

  // Rung by others, for this PE's service thread.
  alignas(kCacheLine) WakeWord bell;
  std::atomic<bool> attended;

  // This PE's one request.
  alignas(kCacheLine) std::atomic<int> waiting_for;  // The owner's number plus one, or 0.
  Kind kind;
  bool refused;
  Location where;
  size_t bytes;
  Atomic operation;
  alignas(kCacheLine) std::array<std::byte, kPieceBytes> data;

  void describe(Kind request, Location target, size_t count) {
    kind = request;
    where = target;
    bytes = count;
  }

  void carry_out(const AddressMap& owner) {
    std::byte* target = owner.try_serve(where, bytes);
    refused = target == nullptr;
    if (refused) return;
    switch (kind) {
      case Kind::kPut:
        return copy_once(target, std::span(data).first(bytes));
      case Kind::kGet:
        return copy_once(data.data(), {target, bytes});
      case Kind::kAtomic:
        return operation.apply_to(target, data.data());
    }
  }
};
static_assert(sizeof(Desk) <= layout::kServiceDeskBytes);

Desk& desk_of(const AddressMap& addresses, int pe) {
  return *reinterpret_cast<Desk*>(addresses.direct(layout::kServiceDesk, pe));
}

}  // namespace

// Refuses while another thread has the desk.
template <class Use>
bool ServiceTransport::with_desk(Use use) {
  if (desk_in_use_.test_and_set(std::memory_order_acquire)) return false;
  const NoYield desk_is_ours;
  use(desk_of(addresses_, pe_));
  desk_in_use_.clear(std::memory_order_release);
  return true;
}

void ServiceTransport::ask(int pe) {
  Desk& desk = desk_of(addresses_, pe_);
  Desk& owners = desk_of(addresses_, pe);
  if (pe == pe_) {
    desk.carry_out(addresses_);
  } else if (desk.where.segment == Segment::kRegistered && !owners.attended) {
    desk.refused = true;  // It has never registered anything.
  } else {
    desk.waiting_for.store(pe + 1);
    owners.bell.wake();
    waiter_.poll_until([&] { return desk.waiting_for.load() == 0; });
  }
  if (desk.refused) {
    throw Error("the {} bytes at {} are not within memory that PE {} has registered", desk.bytes,
                portable::address_of(desk.where), pe);
  }
}

bool ServiceTransport::put(int pe, Location dest, const void* source, size_t bytes,
                           Completion* /*completion*/) {
  return with_desk([&](Desk& desk) {
    for (size_t done = 0; done < bytes; done += kPieceBytes) {
      desk.describe(Desk::Kind::kPut, dest + done, std::min(kPieceBytes, bytes - done));
      std::memcpy(desk.data.data(), static_cast<const std::byte*>(source) + done, desk.bytes);
      ask(pe);
    }
  });
}

bool ServiceTransport::get(int pe, void* dest, Location source, size_t bytes,
                           Completion* /*completion*/) {
  return with_desk([&](Desk& desk) {
    for (size_t done = 0; done < bytes; done += kPieceBytes) {
      desk.describe(Desk::Kind::kGet, source + done, std::min(kPieceBytes, bytes - done));
      ask(pe);
      std::memcpy(static_cast<std::byte*>(dest) + done, desk.data.data(), desk.bytes);
    }
  });
}

bool ServiceTransport::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                              Completion* /*completion*/) {
  return with_desk([&](Desk& desk) {
    desk.describe(Desk::Kind::kAtomic, target, operation.bytes);
    desk.operation = operation;
    ask(pe);
    if (fetched != nullptr) std::memcpy(fetched, desk.data.data(), operation.bytes);
  });
}

ServiceThread::ServiceThread(int pe, std::vector<int> callers, const AddressMap& addresses,
                             const cpu_set_t& cpus)
    : pe_(pe),
      callers_(std::move(callers)),
      addresses_(addresses),
      thread_(
          start_thread("pgas/service", cpus, [this](const std::stop_token& stop) { run(stop); })) {
  desk_of(addresses_, pe_).attended = true;
}

void ServiceThread::run(const std::stop_token& stop) const {
  WakeWord& bell = desk_of(addresses_, pe_).bell;
  const std::stop_callback ring_on_stop(stop, [&] {
    bell.arm();  // Orders the stop before the wake.
    bell.wake();
  });
  while (true) {
    const WakeWord::Ticket ticket = bell.arm();
    if (stop.stop_requested()) return;
    const auto served = std::ranges::count_if(callers_, [this](int pe) { return serve(pe); });
    if (served == 0) bell.sleep(ticket, std::chrono::seconds(1));
  }
}

bool ServiceThread::serve(int caller) const {
  Desk& desk = desk_of(addresses_, caller);
  if (desk.waiting_for.load() != pe_ + 1) return false;
  desk.carry_out(addresses_);
  desk.waiting_for.store(0);
  addresses_.wake_word(caller)->wake();
  return true;
}

}  // namespace pgas::shm
