#include "shm/proxy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/os/thread.hpp"
#include "core/progress/no_yield.hpp"
#include "memory/portable_address.hpp"

namespace pgas::shm {
namespace {

constexpr size_t kPieceBytes = 120 * kKiB;

struct ProxySlot {
  enum class Kind : uint8_t { kPut, kGet, kAtomic };

  // Rung by others, for this PE's proxy thread.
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
static_assert(sizeof(ProxySlot) <= ProxyClient::kSharedBytes);

ProxySlot& slot_of(const AddressMap& addresses, Location slot, int pe) {
  return *reinterpret_cast<ProxySlot*>(addresses.direct(slot, pe));
}

}  // namespace

// The threads of a PE take turns at its one slot.
template <class Use>
void ProxyClient::with_slot(Use use) {
  waiter_.poll_until([this] { return !slot_in_use_.test_and_set(std::memory_order_acquire); });
  const NoYield slot_is_ours;
  use(slot_of(addresses_, slot_, pe_));
  slot_in_use_.clear(std::memory_order_release);
}

void ProxyClient::ask(int pe) {
  ProxySlot& slot = slot_of(addresses_, slot_, pe_);
  ProxySlot& owner_slot = slot_of(addresses_, slot_, pe);
  if (pe == pe_) {
    slot.carry_out(addresses_);
  } else if (slot.where.segment == Segment::kRegistered && !owner_slot.attended) {
    slot.refused = true;  // The owner has never registered anything.
  } else {
    slot.waiting_for.store(pe + 1);
    owner_slot.bell.wake();
    waiter_.poll_until([&] { return slot.waiting_for.load() == 0; });
  }
  if (slot.refused) {
    throw Error("the {} bytes at {} are not within memory that PE {} has registered", slot.bytes,
                portable::address_of(slot.where), pe);
  }
}

void ProxyClient::put(int pe, Location dest, std::span<const std::byte> source) {
  const size_t bytes = source.size();
  with_slot([&](ProxySlot& slot) {
    for (size_t done = 0; done < bytes; done += kPieceBytes) {
      slot.describe(ProxySlot::Kind::kPut, dest + done, std::min(kPieceBytes, bytes - done));
      std::memcpy(slot.data.data(), &source[done], slot.bytes);
      ask(pe);
    }
  });
}

void ProxyClient::get(int pe, std::span<std::byte> dest, Location source) {
  const size_t bytes = dest.size();
  with_slot([&](ProxySlot& slot) {
    for (size_t done = 0; done < bytes; done += kPieceBytes) {
      slot.describe(ProxySlot::Kind::kGet, source + done, std::min(kPieceBytes, bytes - done));
      ask(pe);
      std::memcpy(&dest[done], slot.data.data(), slot.bytes);
    }
  });
}

void ProxyClient::atomic(int pe, Location target, const Atomic& operation, void* fetched) {
  with_slot([&](ProxySlot& slot) {
    slot.describe(ProxySlot::Kind::kAtomic, target, operation.bytes);
    slot.operation = operation;
    ask(pe);
    if (fetched != nullptr) std::memcpy(fetched, slot.data.data(), operation.bytes);
  });
}

ProxyThread::ProxyThread(int pe, std::vector<int> callers, const AddressMap& addresses,
                         Location slot, const cpu_set_t& cpus)
    : pe_(pe),
      callers_(std::move(callers)),
      addresses_(addresses),
      slot_(slot),
      thread_(
          start_thread("pgas/proxy", cpus, [this](const std::stop_token& stop) { run(stop); })) {
  slot_of(addresses_, slot_, pe_).attended = true;
}

void ProxyThread::run(const std::stop_token& stop) const {
  WakeWord& bell = slot_of(addresses_, slot_, pe_).bell;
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

bool ProxyThread::serve(int caller) const {
  ProxySlot& slot = slot_of(addresses_, slot_, caller);
  if (slot.waiting_for.load() != pe_ + 1) return false;
  slot.carry_out(addresses_);
  slot.waiting_for.store(0);
  addresses_.wake_word(caller)->wake();
  return true;
}

}  // namespace pgas::shm
