#include "debug/profile/funnel.hpp"

#include <atomic>
#include <bit>
#include <cstring>

namespace pgas::debug {
namespace {

// The layout of each PE's shared bytes.
constexpr size_t kOffered = 0;         // The Piece that is in kData.
constexpr size_t kTaken = kCacheLine;  // From PE 0: the last piece that it has read, or kClosed.
constexpr size_t kData = 2 * kCacheLine;

// A shorter piece is the last.
constexpr size_t kFullPiece = Funnel::kSharedBytes - kData;
constexpr uint64_t kClosed = UINT64_MAX;

}  // namespace

uint64_t* Funnel::word(size_t offset) const noexcept {
  return reinterpret_cast<uint64_t*>(router_.addresses().local(shared_ + offset));
}

// The job's own Waiter would also poll the messenger, which may be another thread's alone.
template <class Ready>
bool Funnel::wait(Ready ready, Deadline deadline) const {
  bool is_ready = false;
  Waiter(router_.waiter().wake_word(), router_.waiter().oversubscribed()).poll_until([&] {
    router_.poll();
    return (is_ready = ready()) || Deadline::clock::now() >= deadline;
  });
  return is_ready;
}

void Funnel::send(std::string_view text, Deadline deadline) {
  for (uint32_t number = 1;; ++number) {
    const size_t bytes = text.copy(reinterpret_cast<char*>(word(kData)), kFullPiece);
    text.remove_prefix(bytes);
    const Piece piece{number, static_cast<uint32_t>(bytes)};
    std::atomic_ref(*word(kOffered)).store(std::bit_cast<uint64_t>(piece));
    router_.wake(0);
    if (bytes < kFullPiece) return;
    const auto is_taken = [&] { return load_acquire(word(kTaken)) >= number; };
    if (!wait(is_taken, deadline) || load_acquire(word(kTaken)) == kClosed) return;
  }
}

std::optional<std::string> Funnel::receive(int pe, Deadline start_by, Deadline end_by) {
  std::string text;
  for (uint32_t number = 1;; ++number) {
    const Deadline deadline = number == 1 ? start_by : end_by;
    Piece piece{};
    const auto is_offered = [&] {
      const auto offer = read(pe, kOffered, sizeof piece, deadline);
      if (offer) std::memcpy(&piece, offer->data(), sizeof piece);
      return piece.number == number;
    };
    // A copy of the word may be torn, but not a second one, which begins after its store.
    if (!wait(is_offered, deadline) || !is_offered()) return std::nullopt;
    const auto data = read(pe, kData, piece.bytes, end_by);
    if (!data) return std::nullopt;
    text += *data;
    if (piece.bytes < kFullPiece) return text;
    router_.put_notify(pe, shared_ + kTaken, number);
  }
}

std::optional<std::string> Funnel::read(int pe, size_t offset, size_t bytes, Deadline deadline) {
  if (bytes == 0) return "";
  Read& read = reads_.emplace_back();
  read.bytes.resize(bytes);
  const std::span dest = std::as_writable_bytes(std::span(read.bytes));
  if (!wait([&] { return router_.try_get(pe, dest, shared_ + offset, read.request); }, deadline) ||
      !wait([&] { return read.request.done(); }, deadline)) {
    return std::nullopt;
  }
  complete_loads();
  std::string result = std::move(read.bytes);
  reads_.pop_back();
  return result;
}

void Funnel::close(Deadline deadline) {
  if (router_.pe() != 0) {
    wait([&] { return load_acquire(word(kTaken)) == kClosed; }, deadline);
    return;
  }
  for (int pe = 1; pe < router_.n_pes(); ++pe) router_.put_notify(pe, shared_ + kTaken, kClosed);
}

}  // namespace pgas::debug
