#pragma once

#include <array>

#include "core/intrusive_queue.hpp"
#include "net/driver.hpp"
#include "net/verbs/device.hpp"

namespace pgas::verbs {

// The size of a receive buffer, and so of the longest message: a pack of 125 atomics. Each worker
// pins a whole queue of these.
inline constexpr size_t kReceiveBytes = 2 * kKiB;
// With this much, a request fills 256 bytes of an mlx5 send queue, whose size is a power of two.
inline constexpr size_t kMostInlineBytes = 204;

// Work requests that wait to be posted together, with one doorbell.
struct Chain {
  static constexpr size_t kLongest = 32;

  bool is_open = false;
  size_t length = 0;
  std::array<ibv_send_wr, kLongest> requests;
  std::array<ibv_sge, kLongest> buffers;
};

// A connected queue pair.
struct QueuePair {
  ibv_qp* handle;
  ibv_qp_cap capacity;
  net::RemoteAddress flush_target;
};

// A reliable connection to one peer.
//
// Most work requests are unsignalled, and hardware frees their places in the send queue only when a
// later signalled one completes. A completion queue is dead after an overrun, so each signalled
// request also takes one of `free_completions`, which a worker's connections share. They also
// share `chain`.
class VerbsConnection final : public net::Connection {
 public:
  // `index` comes back in each completion.
  VerbsConnection(int pe, uint32_t index, const QueuePair& pair, const Device& device,
                  size_t& free_completions, Chain& chain) noexcept;

  bool write_inline(std::span<const std::byte> source, net::RemoteAddress dest) override;
  net::Result write(net::LocalBuffer source, net::RemoteAddress dest, net::Token& token) override;
  net::Result read(net::LocalBuffer dest, net::RemoteAddress source, net::Token& token) override;
  net::Result atomic(const Atomic& operation, net::RemoteAddress target, net::LocalBuffer fetched,
                     net::Token& token) override;
  net::Result flush(net::Token& token) override;
  net::Result send(net::LocalBuffer payload, bool urgent, net::Token& token) override;
  void begin_chain() override { chain_.is_open = true; }
  void end_chain() override;
  void probe() override;
  net::RemoteKey unpack_key(std::span<const std::byte> packed_key) override;

  static size_t index_of(const ibv_wc& completion) noexcept {
    return completion.wr_id >> kIndexShift;
  }
  void on_completion(const ibv_wc& completion, net::DriverEvents& events);

 private:
  // A request's id has the connection's index, the opcode, and the request's number. A failed
  // completion keeps nothing else.
  static constexpr int kOpcodeShift = 32;
  static constexpr int kIndexShift = 36;
  // In a token's `scratch`, it marks a flush whose read has yet to be posted.
  static constexpr uint64_t kReadFollows = uint64_t{1} << 32;

  [[gnu::noinline]] bool write_inline_signalled(std::span<const std::byte> source,
                                                net::RemoteAddress dest);
  void prepare(ibv_wr_opcode opcode, net::LocalBuffer local, net::RemoteAddress remote) noexcept;
  net::Result post(net::Token* token);
  void post_chain();
  void look_ahead() noexcept;
  [[noreturn, gnu::noinline]] void throw_refusal(int error) const;

  ibv_qp* pair_;
  uint32_t posted_ = 0;
  // Up to this number, requests need neither a signal nor a look at the room.
  uint32_t unsignalled_until_ = 0;
  uint32_t signalled_ = 0;  // What `posted_` was after the last signalled request.
  uint32_t completed_ = 0;
  // Kept between calls, since filling in all fields would double the cost of a put.
  ibv_send_wr inline_write_{};
  ibv_sge buffer_{};
  ibv_send_wr request_{};
  ibv_send_wr* refused_ = nullptr;

  int pe_;
  uint64_t id_;
  uint32_t depth_;
  bool keeps_order_;
  size_t& free_completions_;
  Chain& chain_;
  net::LocalBuffer flush_buffer_;
  net::RemoteAddress flush_target_;
  IntrusiveQueue<net::Token> tokens_;  // Each has its request's number in `scratch`.
};

}  // namespace pgas::verbs
