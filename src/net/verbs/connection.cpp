#include "net/verbs/connection.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace pgas::verbs {
namespace {

using net::LocalBuffer;
using net::RemoteAddress;
using net::Result;
using net::Token;

const char* name_of(uint64_t opcode) noexcept {
  switch (opcode) {
    case IBV_WR_RDMA_WRITE:
      return "an RDMA write";
    case IBV_WR_RDMA_READ:
      return "an RDMA read";
    case IBV_WR_SEND:
      return "a send";
    default:
      return "an atomic operation";
  }
}

}  // namespace

VerbsConnection::VerbsConnection(int pe, uint32_t index, const QueuePair& pair,
                                 const Device& device, size_t& free_completions,
                                 Chain& chain) noexcept
    : pair_(pair.handle),
      pe_(pe),
      id_(uint64_t{index} << kIndexShift),
      depth_(pair.capacity.max_send_wr),
      keeps_order_(device.keeps_order()),
      free_completions_(free_completions),
      chain_(chain),
      flush_buffer_(device.flush_buffer()),
      flush_target_(pair.flush_target) {
  limits_ = {.rdma = true,
             .inline_bytes = std::min<size_t>(pair.capacity.max_inline_data, kMostInlineBytes),
             .max_transfer = device.longest_transfer()};
  inline_write_.wr_id = id_ | uint64_t{IBV_WR_RDMA_WRITE} << kOpcodeShift;
  inline_write_.sg_list = &buffer_;
  inline_write_.num_sge = 1;
  inline_write_.opcode = IBV_WR_RDMA_WRITE;
  inline_write_.send_flags = IBV_SEND_INLINE;
}

bool VerbsConnection::write_inline(std::span<const std::byte> source, RemoteAddress dest) {
  if (posted_ == unsignalled_until_) [[unlikely]]
    return write_inline_signalled(source, dest);
  ++posted_;
  buffer_.addr = reinterpret_cast<uintptr_t>(source.data());
  buffer_.length = static_cast<uint32_t>(source.size());
  inline_write_.wr.rdma.remote_addr = dest.address;
  inline_write_.wr.rdma.rkey = static_cast<uint32_t>(dest.key);
  if (const int error = ibv_post_send(pair_, &inline_write_, &refused_); error != 0) [[unlikely]]
    throw_refusal(error);
  return true;
}

bool VerbsConnection::write_inline_signalled(std::span<const std::byte> source,
                                             RemoteAddress dest) {
  prepare(IBV_WR_RDMA_WRITE, {{const_cast<std::byte*>(source.data()), source.size()}}, dest);
  return post(nullptr) == Result::kDone;
}

Result VerbsConnection::write(LocalBuffer source, RemoteAddress dest, Token& token) {
  prepare(IBV_WR_RDMA_WRITE, source, dest);
  return post(source.region != nullptr ? &token : nullptr);
}

Result VerbsConnection::read(LocalBuffer dest, RemoteAddress source, Token& token) {
  prepare(IBV_WR_RDMA_READ, dest, source);
  return post(&token);
}

Result VerbsConnection::atomic(const Atomic& operation, RemoteAddress target, LocalBuffer fetched,
                               Token& token) {
  const bool adds = operation.op == AtomicOp::kAdd;
  prepare(adds ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP, fetched, {});
  request_.wr.atomic = {target.address, adds ? operation.operand : operation.expected,
                        operation.operand, static_cast<uint32_t>(target.key)};
  return post(&token);
}

// A write completes when the adapter has it. Only a read behind it shows that memory has it too.
// It does not read what was written, as the owner of a registered buffer may have seen the write
// and withdrawn the key.
//
// Where writes are not ordered, the read could pass them. But requests complete in order, so it
// waits for the completion of an empty write.
Result VerbsConnection::flush(Token& token) {
  if (keeps_order_ || completed_ == posted_) return read(flush_buffer_, flush_target_, token);
  prepare(IBV_WR_RDMA_WRITE, {}, {});
  const Result result = post(&token);
  if (result == Result::kPosted) token.scratch |= kReadFollows;
  return result;
}

Result VerbsConnection::send(LocalBuffer payload, bool urgent, Token& token) {
  constexpr size_t kHeader = sizeof token.header;
  const bool goes_inline = payload.region == nullptr;
  std::array<std::byte, kMostInlineBytes> copy;
  std::byte* start = goes_inline ? copy.data() : payload.bytes.data() - kHeader;
  std::memcpy(start, &token.header, kHeader);
  if (goes_inline) std::ranges::copy(payload.bytes, start + kHeader);
  prepare(IBV_WR_SEND, {{start, kHeader + payload.bytes.size()}, payload.region}, {});
  if (urgent) request_.send_flags |= IBV_SEND_SOLICITED;
  return post(goes_inline ? nullptr : &token);
}

// The peer's adapter alone acknowledges an empty write, and a request that fails always completes.
void VerbsConnection::probe() {
  prepare(IBV_WR_RDMA_WRITE, {}, {});
  post(nullptr);
}

net::RemoteKey VerbsConnection::unpack_key(std::span<const std::byte> packed_key) {
  return {published_as<uint32_t>(packed_key, pe_)};
}

void VerbsConnection::prepare(ibv_wr_opcode opcode, LocalBuffer local,
                              RemoteAddress remote) noexcept {
  buffer_ = {reinterpret_cast<uintptr_t>(local.bytes.data()),
             static_cast<uint32_t>(local.bytes.size()),
             local.region != nullptr ? static_cast<uint32_t>(local.region->local_key) : 0};
  request_.num_sge = local.bytes.empty() ? 0 : 1;
  request_.opcode = opcode;
  request_.send_flags = local.region == nullptr && !local.bytes.empty() ? IBV_SEND_INLINE : 0;
  request_.wr.rdma = {remote.address, static_cast<uint32_t>(remote.key)};
}

// Posts what has been prepared. With no token, nobody needs to hear of its completion.
Result VerbsConnection::post(Token* token) {
  if (posted_ - completed_ == depth_ || free_completions_ == 0) return Result::kRetry;
  const uint32_t number = posted_++;
  // Often enough that a full queue always holds a signalled request.
  if (token != nullptr || posted_ - signalled_ >= depth_ / 4) {
    request_.send_flags |= IBV_SEND_SIGNALED;
    signalled_ = posted_;
    --free_completions_;
  }
  look_ahead();
  request_.wr_id = id_ | uint64_t{request_.opcode} << kOpcodeShift | number;
  const size_t link = chain_.length++;
  chain_.buffers[link] = buffer_;
  chain_.requests[link] = request_;
  chain_.requests[link].sg_list = &chain_.buffers[link];
  if (link > 0) chain_.requests[link - 1].next = &chain_.requests[link];
  // Inline data is the caller's again on return.
  if (!chain_.is_open || chain_.length == Chain::kLongest ||
      (request_.send_flags & IBV_SEND_INLINE) != 0)
    post_chain();
  if (token == nullptr) return Result::kDone;
  token->scratch = number;
  tokens_.push(*token);
  return Result::kPosted;
}

void VerbsConnection::end_chain() {
  chain_.is_open = false;
  if (chain_.length > 0) post_chain();
}

void VerbsConnection::post_chain() {
  chain_.length = 0;
  if (const int error = ibv_post_send(pair_, chain_.requests.data(), &refused_); error != 0)
    throw_refusal(error);
}

void VerbsConnection::look_ahead() noexcept {
  const uint32_t until_signal = std::max(depth_ / 4, 1U) - 1 - (posted_ - signalled_);
  unsignalled_until_ = posted_ + std::min(until_signal, depth_ - (posted_ - completed_));
}

void VerbsConnection::throw_refusal(int error) const {
  throw Error("cannot post a request to PE {}: {}", pe_, describe_errno(error));
}

void VerbsConnection::on_completion(const ibv_wc& completion, net::DriverEvents& events) {
  if (completion.status != IBV_WC_SUCCESS) {
    return events.on_peer_error(
        fmt::format("{} to PE {} failed: {}{}", name_of((completion.wr_id - id_) >> kOpcodeShift),
                    pe_, ibv_wc_status_str(completion.status),
                    completion.status == IBV_WC_RETRY_EXC_ERR
                        ? "; that PE has died, or the fabric no longer reaches it"
                        : ""));
  }
  const auto number = static_cast<uint32_t>(completion.wr_id);
  completed_ = number + 1;
  ++free_completions_;
  look_ahead();
  if (tokens_.empty() || static_cast<uint32_t>(tokens_.front().scratch) != number) return;
  Token& token = tokens_.pop();
  if ((token.scratch & kReadFollows) == 0) return events.on_completion(token);
  read(flush_buffer_, flush_target_, token);  // This completion has made room for it.
}

}  // namespace pgas::verbs
