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

void apply_bundle(const AddressMap& addresses, int sender, std::span<const std::byte> bundle) {
  Bundle::unpack(bundle, [&](const Update& update) {
    std::byte* place = addresses.serve(sender, update.where, update.bytes.size());
    if (!update.op) return land(place, update.bytes);
    __builtin_prefetch(place, 1);
    update.bytes.size() == sizeof(uint32_t) ? apply_as<uint32_t>(*update.op, place, update.bytes)
                                            : apply_as<uint64_t>(*update.op, place, update.bytes);
  });
}

}  // namespace

void Link::receive(const Header& header, Bytes payload) {
  if (header.sequence != received_) {
    early_.emplace(header.sequence, Early{header.order, {payload.begin(), payload.end()}});
    return;
  }
  carry_out(header.order, payload);
  ++received_;
  if (!early_.empty()) station_.list_as_stalled(*this);
}

void Link::receive_large(const Header& header, void* descriptor, size_t bytes) {
  early_.emplace(header.sequence, Early{header.order, {}, descriptor, bytes});
  station_.list_as_stalled(*this);
}

void Link::catch_up() {
  while (!early_.empty() && early_.contains(received_)) {
    Early& next = early_.at(received_);
    if (next.descriptor != nullptr) {
      if (!std::exchange(fetching_, true)) fetch_payload(next);
      if (fetching_) return;
      continue;
    }
    carry_out(next.order, next.payload);
    early_.erase(received_++);
  }
}

// Straight into its place.
void Link::fetch_payload(const Early& large) {
  ucp_request_param_t parameters{};
  parameters.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
  parameters.user_data = this;
  parameters.cb.recv_am = [](void* handle, ucs_status_t status, size_t, void* self) noexcept {
    ucp_request_free(handle);
    static_cast<Link*>(self)->on_fetched(status);
  };
  std::byte* place = large.order.kind == Order::Kind::kAnswer
                         ? awaited_.front().dest.data()
                         : station_.host.addresses.serve(pe_, large.order.where, large.bytes);
  ucs_status_ptr_t started = ucp_am_recv_data_nbx(station_.worker.get(), large.descriptor, place,
                                                  large.bytes, &parameters);
  if (!UCS_PTR_IS_PTR(started)) return on_fetched(UCS_PTR_STATUS(started));
  station_.left_unfinished = true;
}

void Link::on_fetched(ucs_status_t status) {
  if (status != UCS_OK) return lose(status);
  const auto large = early_.extract(received_++);
  if (large.mapped().order.kind == Order::Kind::kAnswer) count_answer(large.mapped().bytes);
  fetching_ = false;
  station_.list_as_stalled(*this);
}

void Link::carry_out(const Order& order, Bytes payload) {
  using enum Order::Kind;
  const auto place = [&](size_t bytes) {
    return station_.host.addresses.serve(pe_, order.where, bytes);
  };
  switch (order.kind) {
    case kPut:
      land(place(payload.size()), payload);
      break;
    case kPost:
      return Network::land_post(station_.host.addresses, station_.listener, pe_, order.where,
                                order.word, payload);
    case kGet:
      return answer({.kind = kAnswer}, {place(order.count), order.count});
    case kGetExposed:
      return answer({.kind = kAnswer}, {reinterpret_cast<std::byte*>(order.word), order.count});
    case kAtomic:
      order.operation.apply_to(place(order.operation.bytes), nullptr);
      break;
    case kFetchAtomic: {
      Order fetched{.kind = kAnswer};
      order.operation.apply_to(place(order.operation.bytes), &fetched.word);
      return answer(fetched);
    }
    case kBundle:
      return apply_bundle(station_.host.addresses, pe_, payload);
    case kFlush:
      return answer({.kind = kAnswer});
    case kAnswer:
      return take_answer(order, payload);
    case kWindowWanted: {
      place(1);  // Refuses what is not there.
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
  if (order.also_flushes) answer({.kind = kAnswer});
}

void Link::answer(const Order& order, Bytes payload) {
  waiting_.push_back({order, payload, nullptr});
  station_.list_as_stalled(*this);
}

void Link::take_answer(const Order& order, Bytes payload) {
  const Awaited& oldest = awaited_.front();
  if (payload.empty()) payload = std::as_bytes(std::span(&order.word, 1)).first(oldest.dest.size());
  std::ranges::copy(payload, oldest.dest.begin());
  count_answer(payload.size());
}

void Link::count_answer(size_t bytes) {
  Awaited& oldest = awaited_.front();
  oldest.dest = oldest.dest.subspan(bytes);
  if (!oldest.dest.empty()) return;
  orders_.settled = oldest.settles;
  if (oldest.completion != nullptr) oldest.completion->complete();
  awaited_.pop_front();
}

}  // namespace pgas::ucx
