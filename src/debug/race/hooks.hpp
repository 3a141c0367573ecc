// What the race detector must be told beyond what every mode is. debug::tell() takes these too.
#pragma once

#include "debug/mode.hpp"

namespace pgas::debug {

// Memory of this PE that a call reads or writes.
struct LocalBuffer {
  static LocalBuffer read(const void* start, size_t bytes) noexcept {
    return {start, bytes, false};
  }
  static LocalBuffer written(const void* start, size_t bytes) noexcept {
    return {start, bytes, true};
  }
  LocalBuffer repeated(size_t count, size_t step_bytes) const noexcept {
    return {start, bytes, is_written, count, step_bytes};
  }

  const void* start;
  size_t bytes;
  bool is_written;
  size_t blocks = 1;
  size_t step = 0;
};

// Which members of a collective come to know of which.
struct InformationFlow {
  enum class Kind { kAll, kFromRoot, kUpwards };

  Kind kind = Kind::kAll;
  int root = 0;
};

struct Envelope {
  const am::Channel* channel;
  int rank;  // Of the other side.
  am::Kind kind;
  uint64_t tag;
};

class RaceHooks {
 public:
  // A wait or a test has seen the value that it was looking for.
  virtual void watched(const void* word, size_t bytes) = 0;
  virtual void locked(Location lock) = 0;
  virtual void unlocking(Location lock) = 0;

  // The call is done with the buffer on return, or when `request_or_null` has finished.
  virtual void use_buffer(const LocalBuffer& buffer, const Request* request_or_null) = 0;
  // The program has been told that the request is complete.
  virtual void finished(const Request* request) = 0;
  // It replaces the callback.
  virtual void follow_callback(const Request* request_or_null, pgas_callback* callback,
                               void** user) = 0;

  // For the blocking collective that the call is about to enter.
  virtual void narrow_collective(InformationFlow flow) = 0;
  virtual void start_collective(const coll::Team* team, InformationFlow flow,
                                const Request* request) = 0;

  // sent() follows sending() unless the message was refused.
  virtual void sending(const Envelope& envelope) = 0;
  virtual void sent(const Envelope& envelope) = 0;
  virtual void received(const Envelope& envelope) = 0;
  virtual void start_receive(const am::Channel* channel, const Request* request) = 0;
  // It replaces the handler.
  virtual void follow_handler(const am::Channel* channel, am::Handler* handler) = 0;
  // Around a collective that waits for the handlers, and completes their transfers. The first comes
  // before it is entered.
  virtual void waiting_for_handlers() = 0;
  virtual void handlers_done() = 0;

  // Other PEs can reach the memory from now on. `made` is "allocated" or "registered".
  virtual void share(const void* start, size_t bytes, const char* made) = 0;
  virtual void intend_races_on(const void* start, size_t bytes) = 0;
  virtual void intend_races(bool begins) = 0;

 protected:
  ~RaceHooks() = default;
};

}  // namespace pgas::debug
