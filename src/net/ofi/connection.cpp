#include "net/ofi/connection.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <cstring>

#include "net/ofi/sentinels.hpp"

namespace pgas::ofi {
namespace {

using net::LocalBuffer;
using net::RemoteAddress;
using net::Result;
using net::Token;
using Kind = Slot::Kind;

// A stopped peer must not take all of the worker's slots.
constexpr size_t kMostPostedOverSockets = 16;
constexpr size_t kMostPosted = 128;

constexpr size_t kMostInjectedBytes = 256;

// A peer that is stopped, as by a debugger, does not answer the provider's first call.
constexpr std::chrono::minutes kTimeToConnect{15};

// With less, a write might complete before it is visible at its target.
constexpr uint64_t kWhenVisible = FI_COMPLETION | FI_DELIVERY_COMPLETE;

}  // namespace

OfiConnection::OfiConnection(Transmitter& transmitter, int pe, const WorkerAddress& address)
    : transmitter_(transmitter),
      endpoint_(transmitter.endpoint),
      pe_(pe),
      secret_(address.secret),
      peer_(endpoint_.add_peer(address.name, pe)),
      inject_bytes_(std::min(endpoint_.info().tx_attr->inject_size, kMostInjectedBytes)),
      may_probe_(address.sentinel_port == 0) {
  const Modes& modes = endpoint_.modes();
  limits_ = {.rdma = modes.rma,
             .inline_bytes = std::min(inject_bytes_, sizeof(Slot::data)),
             .max_transfer = endpoint_.info().ep_attr->max_msg_size,
             .max_posted = modes.provider.uses_sockets ? kMostPostedOverSockets : kMostPosted};
}

Result OfiConnection::post(Kind kind, Token* token, auto call) {
  std::vector<Slot*>& free = transmitter_.free_slots;
  if (free.empty()) return Result::kRetry;
  Slot& slot = *free.back();
  slot.connection = this;
  slot.token = token;
  slot.kind = kind;
  slot.is_complete = kind == Kind::kFlush;
  if (result_of(call(slot), Result::kPosted) == Result::kRetry) return Result::kRetry;
  free.pop_back();
  ++slots_in_use_;
  if (kind == Kind::kWrite || kind == Kind::kFlush) writes_.push(slot);
  return Result::kPosted;
}

Result OfiConnection::result_of(ssize_t status, Result if_accepted) {
  if (status == 0) [[likely]] {
    is_established_ = true;
    return if_accepted;
  }
  status == -FI_EAGAIN ? note_refusal() : on_failure(describe_error(-status));
  return Result::kRetry;
}

void OfiConnection::note_refusal() {
  transmitter_.was_refused = true;
  if (is_established_) return;
  if (!first_refused_at_) first_refused_at_ = Clock::now();
  if (Clock::now() - *first_refused_at_ < kTimeToConnect) return;
  on_failure(fmt::format("no answer in {} minutes", kTimeToConnect.count()));
}

void OfiConnection::on_failure(std::string_view cause) const noexcept {
  transmitter_.events.on_peer_error(describe_loss(pe_, cause));
}

void OfiConnection::on_completion(Slot& slot) noexcept {
  may_probe_ |= slot.kind == Kind::kProbe;
  if (slot.kind != Kind::kWrite) return release(slot);
  slot.is_complete = true;
  if (Token* token = std::exchange(slot.token, nullptr)) transmitter_.events.on_completion(*token);
  while (!writes_.empty() && writes_.front().is_complete) release(writes_.pop());
}

void OfiConnection::release(Slot& slot) noexcept {
  --slots_in_use_;
  transmitter_.free_slots.push_back(&slot);
  if (slot.token != nullptr) transmitter_.events.on_completion(*slot.token);
}

void* OfiConnection::descriptor_of(const net::MemoryRegion* region) const noexcept {
  if (region == nullptr) return nullptr;
  const auto& all = *reinterpret_cast<const Registrations*>(region->local_key);
  return fi_mr_desc(all[static_cast<size_t>(transmitter_.worker)].get());
}

// The engine deals in virtual addresses. For offsets, its key points to the PackedKey.
net::RemoteKey OfiConnection::unpack_key(std::span<const std::byte> packed_key) {
  const auto key = entry_for<PackedKey>(transmitter_.worker, packed_key, pe_);
  if (endpoint_.modes().virtual_addresses) return {key.key};
  const auto kept = std::make_shared<PackedKey>(key);
  return {reinterpret_cast<uintptr_t>(kept.get()), kept};
}

RemoteAddress OfiConnection::translate(RemoteAddress remote) const noexcept {
  if (endpoint_.modes().virtual_addresses) return remote;
  const auto& packed = *reinterpret_cast<const PackedKey*>(remote.key);
  return {remote.address - packed.base, packed.key};
}

ssize_t OfiConnection::transfer(Slot& slot, std::span<std::byte> local, void* descriptor,
                                RemoteAddress remote) {
  const auto [address, key] = translate(remote);
  const iovec here{local.data(), local.size()};
  const fi_rma_iov there{address, local.size(), key};
  const fi_msg_rma message{&here, &descriptor, 1, peer_, &there, 1, &slot, 0};
  return slot.kind == Kind::kWrite ? fi_writemsg(endpoint_.get(), &message, kWhenVisible)
                                   : fi_readmsg(endpoint_.get(), &message, FI_COMPLETION);
}

// The engine does not count these against `max_posted`.
bool OfiConnection::write_inline(std::span<const std::byte> source, RemoteAddress dest) {
  return slots_in_use_ < kMostPosted && post(Kind::kWrite, nullptr, [&](Slot& slot) {
                                          std::ranges::copy(source, slot.data.begin());
                                          return transfer(slot, {slot.data.data(), source.size()},
                                                          endpoint_.own_descriptor(), dest);
                                        }) == Result::kPosted;
}

Result OfiConnection::write(LocalBuffer source, RemoteAddress dest, Token& token) {
  if (source.region == nullptr) {
    return write_inline(source.bytes, dest) ? Result::kDone : Result::kRetry;
  }
  return post(Kind::kWrite, &token, [&](Slot& slot) {
    return transfer(slot, source.bytes, descriptor_of(source.region), dest);
  });
}

Result OfiConnection::read(LocalBuffer dest, RemoteAddress source, Token& token) {
  return post(Kind::kOther, &token, [&](Slot& slot) {
    return transfer(slot, dest.bytes, descriptor_of(dest.region), source);
  });
}

Result OfiConnection::atomic(const Atomic& operation, RemoteAddress target, LocalBuffer fetched,
                             Token& token) {
  return post(Kind::kOther, &token, [&](Slot& slot) {
    const std::array words{operation.operand, operation.expected};
    std::memcpy(slot.data.data(), words.data(), sizeof words);
    const fi_ioc operand{slot.data.data(), 1};
    const fi_ioc expected{&slot.data[sizeof(uint64_t)], 1};
    fi_ioc result{fetched.bytes.data(), 1};
    void* of_operands = endpoint_.own_descriptor();
    void* of_result = descriptor_of(fetched.region);
    const auto [address, key] = translate(target);
    const fi_rma_ioc word{address, 1, key};
    const fi_op op = operation.op == AtomicOp::kAdd ? FI_SUM : FI_CSWAP;
    const fi_msg_atomic message{&operand, &of_operands, 1,  peer_, &word,
                                1,        FI_UINT64,    op, &slot, 0};
    fid_ep* endpoint = endpoint_.get();
    if (op == FI_SUM) {
      return fi_fetch_atomicmsg(endpoint, &message, &result, &of_result, 1, kWhenVisible);
    }
    return fi_compare_atomicmsg(endpoint, &message, &expected, &of_operands, 1, &result, &of_result,
                                1, kWhenVisible);
  });
}

// It sends nothing, as a write that has completed is visible.
Result OfiConnection::flush(Token& token) {
  if (writes_.empty()) return Result::kDone;
  return post(Kind::kFlush, &token, [](Slot&) { return 0; });
}

ssize_t OfiConnection::send_parts(Slot& slot, std::span<const iovec> parts, void* descriptor,
                                  uint64_t flags) {
  std::array descriptors{descriptor, descriptor};
  const fi_msg message{parts.data(), descriptors.data(), parts.size(), peer_, &slot, 0};
  return fi_sendmsg(endpoint_.get(), &message, FI_COMPLETION | flags);
}

Result OfiConnection::send(LocalBuffer payload, bool /*urgent*/, Token& token) {
  constexpr size_t kHeader = sizeof token.header;
  token.header.secret = secret_;
  const size_t bytes = kHeader + payload.bytes.size();
  if (bytes <= inject_bytes_) {
    std::array<std::byte, kMostInjectedBytes> copy;
    std::memcpy(copy.data(), &token.header, kHeader);
    std::ranges::copy(payload.bytes, copy.begin() + kHeader);
    return result_of(fi_inject(endpoint_.get(), copy.data(), bytes, peer_), Result::kDone);
  }
  return post(Kind::kOther, &token, [&](Slot& slot) {
    if (payload.region == nullptr) {
      const std::array parts{iovec{&token.header, kHeader},
                             iovec{payload.bytes.data(), payload.bytes.size()}};
      return send_parts(slot, parts, nullptr, FI_INJECT_COMPLETE);
    }
    const iovec whole{payload.bytes.data() - kHeader, bytes};
    std::memcpy(whole.iov_base, &token.header, kHeader);
    return send_parts(slot, {&whole, 1}, descriptor_of(payload.region), FI_INJECT_COMPLETE);
  });
}

// A message too short for a header, which the peer's NIC acknowledges and its driver drops.
void OfiConnection::probe() {
  if (!may_probe_) return;
  may_probe_ =
      post(Kind::kProbe, nullptr, [&](Slot& slot) {
        slot.data = {};
        const iovec byte{slot.data.data(), 1};
        return send_parts(slot, {&byte, 1}, endpoint_.own_descriptor(), FI_TRANSMIT_COMPLETE);
      }) == Result::kRetry;
}

}  // namespace pgas::ofi
