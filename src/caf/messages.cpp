#include "caf/messages.hpp"

#include <algorithm>

#include "caf/heaps.hpp"
#include "caf/statement.hpp"

namespace pgas::caf {
namespace {

constexpr uint64_t kShortWaitNanoseconds = 1'000'000;

void require(pgas_status status) {
  if (status < 0) throw Error("cannot exchange messages with images: {}", pgas_status_text(status));
}

void run_procedure(const pgas_message* request, void* procedure) noexcept {
  try {
    (*static_cast<Messages::Procedure*>(procedure))(*request);
  } catch (const std::exception& error) {
    fail(fmt::format("cannot serve image {}: {}", request->source + 1, error.what()).c_str());
  }
}

}  // namespace

Messages::Messages() : replies_taken_(symmetric_zeros<uint64_t>()) {
  require(
      pgas_channel_open(SHMEM_TEAM_WORLD, PGAS_CHANNEL_THREAD | PGAS_CHANNEL_BATCH, &requests_));
  require(pgas_channel_open(SHMEM_TEAM_WORLD, 0, &replies_));
  require(pgas_am_register(
      replies_,
      [](const pgas_message* message, void* self) {
        static_cast<Messages*>(self)->take_reply(*message);
      },
      [](const pgas_message* message, void* self) {
        return static_cast<Messages*>(self)->place_reply(*message);
      },
      this, &take_reply_));
  acknowledge_ = add([this](const pgas_message& request) { reply(request, {}); });
}

int Messages::add(Procedure procedure) {
  int number = 0;
  require(pgas_am_register(requests_, run_procedure, nullptr,
                           &procedures_.emplace_back(std::move(procedure)), &number));
  return number;
}

void Messages::notify(const Request& request) {
  require(pgas_am_send(requests_, request.pe, request.procedure, request.header.data(),
                       request.header.size(), request.payload.data(), request.payload.size()));
}

void Messages::post(const Request& request) {
  const std::lock_guard lock(mutex_);
  posted_to_.insert(request.pe);
  has_posts_.store(true, std::memory_order_relaxed);
  notify(request);
}

void Messages::await_posts() {
  const std::lock_guard lock(mutex_);
  for (const int pe : posted_to_) notify({pe, acknowledge_});
  await_replies(posted_to_.size());
  // clear() would cost the largest size that the set has ever had.
  posted_to_ = std::unordered_set<int>();
  has_posts_.store(false, std::memory_order_relaxed);
}

Messages::Reply Messages::call(const Request& request, std::span<std::byte> room) {
  const std::lock_guard lock(mutex_);
  room_ = room;
  notify(request);
  await_replies(1);
  // The reply also acknowledges the earlier posts to that image.
  posted_to_.erase(request.pe);
  has_posts_.store(!posted_to_.empty(), std::memory_order_relaxed);
  return std::move(reply_);
}

void Messages::await_replies(uint64_t count) {
  shmem_signal_wait_until(replies_taken_, SHMEM_CMP_GE, replies_due_ += count);
}

void Messages::reply(const pgas_message& request, Bytes header, Bytes payload) {
  const pgas_status status = pgas_am_send(replies_, request.source, take_reply_, header.data(),
                                          header.size(), payload.data(), payload.size());
  if (status < 0) fail("there is no memory for the data that another image has asked for");
}

void* Messages::place_reply(const pgas_message& message) noexcept {
  if (message.bytes == 0) return nullptr;
  if (message.bytes == room_.size()) return room_.data();
  reply_.payload.reset(static_cast<std::byte*>(std::malloc(message.bytes)));
  if (reply_.payload == nullptr) fail("there is no memory for the data of a coindexed object");
  return reply_.payload.get();
}

void Messages::take_reply(const pgas_message& message) noexcept {
  std::copy_n(static_cast<const std::byte*>(message.header), message.header_bytes,
              reply_.header.data());
  reply_.bytes = message.bytes;
  std::atomic_ref(*replies_taken_).fetch_add(1, std::memory_order_release);
}

void Messages::progress() { pgas_progress(replies_, kShortWaitNanoseconds); }

}  // namespace pgas::caf
