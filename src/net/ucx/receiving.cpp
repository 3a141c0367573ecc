// How a link carries out its peer's orders. This runs inside UCX, so answers are only queued.
#include <cstring>

#include "net/ucx/link.hpp"

namespace pgas::ucx {
namespace {

// The program may be watching, and go on to read what landed before.
void land(std::byte* dest, std::span<const std::byte> payload) {
  std::atomic_thread_fence(std::memory_order_release);
  copy_once(dest, payload);
}

template <class Word>
void apply_as(AtomicOp op, std::byte* target, std::span<const std::byte> operand) {
  Word word = 0;
  std::memcpy(&word, operand.data(), sizeof word);
  apply(op, target, word);
}

void apply_bundle(const AddressMap& addresses, std::span<const std::byte> bundle) {
  Bundle::unpack(bundle, [&](const Update& update) {
    std::byte* place = addresses.local(update.where);
    if (!update.op) return land(place, update.bytes);
    __builtin_prefetch(place, 1);
    update.bytes.size() == sizeof(uint32_t) ? apply_as<uint32_t>(*update.op, place, update.bytes)
                                            : apply_as<uint64_t>(*update.op, place, update.bytes);
  });
}

}  // namespace

void Link::receive(const Header& header, Bytes payload) {
  if (header.sequence != received_) {
    early_.try_emplace(header.sequence, header.order, std::vector(payload.begin(), payload.end()));
    return;
  }
  carry_out(header.order, payload);
  while (const auto next = early_.extract(++received_)) {
    carry_out(next.mapped().first, next.mapped().second);
  }
}

void Link::carry_out(const Order& order, Bytes payload) {
  using enum Order::Kind;
  std::byte* place = station_.host.addresses.local(order.where);
  switch (order.kind) {
    case kPut:
      return land(place, payload);
    case kPost:
      return Network::land_post(station_.host.addresses, station_.listener, pe_, order.where,
                                order.word, payload);
    case kGet:
      return answer({.kind = kAnswer}, {place, order.count});
    case kGetExposed:
      return answer({.kind = kAnswer}, {reinterpret_cast<std::byte*>(order.word), order.count});
    case kAtomic:
      return order.operation.apply_to(place, nullptr);
    case kFetchAtomic: {
      Order fetched{.kind = kAnswer};
      order.operation.apply_to(place, &fetched.word);
      return answer(fetched);
    }
    case kBundle:
      return apply_bundle(station_.host.addresses, payload);
    case kFlush:
      return answer({.kind = kAnswer});
    case kAnswer:
      return take_answer(order, payload);
    case kWindowWanted: {
      const OwnWindow& window = station_.window_at(order.where);
      return answer(
          {.kind = kWindow, .where = window.start, .count = window.bytes, .word = window.address},
          window.packed_key);
    }
    case kWindow:
      return add_window(order, payload);
    case kNothing:
      return;
  }
}

void Link::answer(const Order& order, Bytes payload) {
  waiting_.push_back({order, payload, nullptr});
  station_.list_as_stalled(*this);
}

void Link::take_answer(const Order& order, Bytes payload) {
  Awaited& oldest = awaited_.front();
  if (payload.empty()) payload = std::as_bytes(std::span(&order.word, 1)).first(oldest.dest.size());
  std::ranges::copy(payload, oldest.dest.begin());
  oldest.dest = oldest.dest.subspan(payload.size());
  if (!oldest.dest.empty()) return;
  orders_.settled = oldest.settles;
  if (oldest.completion != nullptr) oldest.completion->complete();
  awaited_.pop_front();
}

}  // namespace pgas::ucx
