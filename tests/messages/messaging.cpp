#include "messages/messaging.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "support/values.h"

namespace pgas::test {
namespace {

// Lets a receiver check the length as well as the order.
uint64_t label(int number, size_t bytes) { return bytes << 32 | static_cast<uint64_t>(number); }

}  // namespace

int thread_level() {
  int level = -1;
  shmem_query_thread(&level);
  return level;
}

const std::byte* pattern(uint64_t seed) {
  constexpr size_t kStarts = 8191;
  static const auto words = samples<uint64_t>((kLongestPattern + kStarts) / 8 + 1, 0);
  return reinterpret_cast<const std::byte*>(words.data()) + seed % kStarts;
}

bool has_pattern(const void* start, size_t bytes, uint64_t seed) {
  return bytes == 0 || std::memcmp(start, pattern(seed), bytes) == 0;
}

bool is_untouched(const std::byte* start, size_t bytes) {
  return bytes == 0 || (*start == kUntouched && std::memcmp(start, start + 1, bytes - 1) == 0);
}

uint64_t counter(const char* name) {
  uint64_t value = 0;
  EXPECT_OK(pgas_counter(name, &value)) << name;
  return value;
}

uint64_t number_in(const pgas_message& message) {
  EXPECT_EQ(message.header_bytes, sizeof(uint64_t));
  return *static_cast<const uint64_t*>(message.header);
}

void wait_all(std::vector<pgas_request>& requests) {
  for (pgas_request& request : requests) EXPECT_OK(pgas_wait(&request, nullptr));
  requests.clear();
}

pgas_receipt await_message(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore) {
  pgas_receipt receipt{};
  pgas_status status = PGAS_AGAIN;
  while (status == PGAS_AGAIN) status = pgas_probe(channel, pe, tag, ignore, &receipt);
  EXPECT_OK(status);
  return receipt;
}

Channel::Channel(unsigned flags, shmem_team_t team) {
  EXPECT_OK(pgas_channel_open(team, flags, &handle_));
  EXPECT_NE(handle_, nullptr);
}

Channel::~Channel() {
  if (handle_ != nullptr) close();
}

int Channel::add(Handler handler, Placer placer) {
  const pgas_handler handle = [](const pgas_message* message, void* user) {
    static_cast<Callbacks*>(user)->handler(*message);
  };
  const pgas_placer place = [](const pgas_message* message, void* user) {
    return static_cast<Callbacks*>(user)->placer(*message);
  };
  callbacks_.push_back({std::move(handler), std::move(placer)});
  Callbacks& added = callbacks_.back();
  int id = -1;
  EXPECT_OK(pgas_am_register(handle_, handle, added.placer ? place : nullptr, &added, &id));
  return id;
}

void Channel::send(int pe, int id, uint64_t number, const void* payload, size_t bytes) const {
  EXPECT_OK(pgas_am_send(handle_, pe, id, &number, sizeof number, payload, bytes));
}

void Channel::progress_until(const std::function<bool()>& done) const {
  constexpr uint64_t kMillisecond = 1'000'000;
  while (!done()) EXPECT_GE(pgas_progress(handle_, kMillisecond), 0);
}

void Channel::barrier() const { EXPECT_OK(pgas_am_barrier(handle_)); }

void Channel::close() {
  EXPECT_OK(pgas_channel_close(&handle_));
  EXPECT_EQ(handle_, nullptr);
}

Stream::Stream(Channel& channel, Handler then)
    : channel_(channel),
      sent_(shmem_n_pes()),
      received_(shmem_n_pes()),
      id_(channel.add([this, then = std::move(then)](const pgas_message& message) {
        const int number = received_.at(message.source)++;
        EXPECT_EQ(number_in(message), label(number, message.bytes)) << "from " << message.source;
        EXPECT_TRUE(has_pattern(message.payload, message.bytes, number));
        if (then) then(message);
      })) {}

void Stream::send(int pe, size_t bytes) {
  const uint64_t header = label(sent_[pe], bytes);
  EXPECT_OK(pgas_am_send(channel_, pe, id_, &header, sizeof header, pattern(sent_[pe]), bytes));
  ++sent_[pe];
}

bool Stream::try_send(int pe, size_t bytes) {
  const uint64_t header = label(sent_[pe], bytes);
  const pgas_status status =
      pgas_am_try_send(channel_, pe, id_, &header, sizeof header, pattern(sent_[pe]), bytes);
  if (status == PGAS_AGAIN) return false;
  EXPECT_OK(status);
  ++sent_[pe];
  return true;
}

pgas_request Stream::send_nb(int pe, size_t bytes) {
  const uint64_t header = label(sent_[pe], bytes);
  pgas_request request = nullptr;
  EXPECT_OK(pgas_am_send_nb(channel_, pe, id_, &header, sizeof header, pattern(sent_[pe]), bytes,
                            &request));
  ++sent_[pe];
  return request;
}

void Computation::run() const {
  __atomic_store_n(started_.data(), 1, __ATOMIC_RELEASE);
  while (*static_cast<volatile int*>(ended_.data()) == 0) std::this_thread::yield();
}

void Computation::await_start(int pe) const {
  while (shmem_int_atomic_fetch(started_.data(), pe) == 0) std::this_thread::yield();
}

void Computation::end(int pe) const {
  shmem_int_p(ended_.data(), 1, pe);
  shmem_quiet();
}

}  // namespace pgas::test
