// The calls of pgas/am.h. They answer misuse with a status, whereas OpenSHMEM's calls end the job.
#include <pgas/am.h>

#include <algorithm>
#include <climits>

#include "api/arguments.hpp"
#include "api/entry.hpp"

#define PGAS_FAST_EXPORT PGAS_EXPORT __attribute__((flatten, hot))

namespace pgas::api {
namespace {

using am::Channel;
using am::Messenger;
using BlockingMode = Messenger::BlockingMode;

static_assert(am::kLargestHeader == PGAS_AM_MAX_HEADER);

// No object is larger, so such a size is a negative number cast to size_t.
constexpr size_t kLargestPayload = PTRDIFF_MAX;

// A handler may not make a call that itself runs handlers.
enum class InHandlers { kAllowed, kForbidden };

template <class Body>
pgas_status with_messages(Call call, InHandlers rule, Body body) {
  Job* job = process::running_job.load(std::memory_order_acquire);
  if (job == nullptr || (rule == InHandlers::kForbidden && am::Callback::running())) [[unlikely]] {
    return PGAS_ERR_STATE;
  }
  return in_call_frame(call, [&]() -> pgas_status { return body(*job); });
}

template <class Body>
pgas_status with_channel(Call call, InHandlers rule, pgas_channel handle, Body body) {
  return with_messages(call, rule, [&](Job& job) -> pgas_status {
    Messenger* messenger = job.messaging().messenger();
    Channel* channel = messenger != nullptr ? messenger->find(handle) : nullptr;
    if (channel == nullptr) [[unlikely]]
      return PGAS_ERR_ARGUMENT;
    return body(*messenger, *channel);
  });
}

bool is_buffer(const void* start, size_t bytes, size_t most = kLargestPayload) {
  return bytes <= most && (start != nullptr || bytes == 0);
}

am::Bytes bytes_at(const void* start, size_t bytes) {
  return {static_cast<const std::byte*>(start), bytes};
}

// The arguments of a send.
struct Message {
  am::Kind kind;
  int pe;
  uint64_t key;
  const void* header;
  size_t header_bytes;
  const void* payload;
  size_t bytes;

  static Message active(int pe, int id, const void* header, size_t header_bytes,
                        const void* payload, size_t bytes) {
    return {am::Kind::kActive, pe, static_cast<uint64_t>(id), header, header_bytes, payload, bytes};
  }
  static Message tagged(int pe, uint64_t tag, const void* buffer, size_t bytes) {
    return {am::Kind::kTagged, pe, tag, nullptr, 0, buffer, bytes};
  }

  [[gnu::always_inline]] bool is_valid_on(const Channel& channel) const {
    const auto handlers = static_cast<uint64_t>(channel.dispatcher.handler_count());
    return channel.members.has_rank(pe) && (kind == am::Kind::kTagged || key < handlers) &&
           is_buffer(header, header_bytes, am::kLargestHeader) && is_buffer(payload, bytes);
  }

  am::SendDescriptor descriptor_for(const Channel& channel) const {
    return {kind, channel.number, key, bytes_at(header, header_bytes), bytes_at(payload, bytes)};
  }

  // Returns what send(its descriptor) does, and tells the debugging modes.
  template <class Send>
  pgas_status send_on(const Channel& channel, const Request* request, Send send) const {
    const int target = channel.members.pe(pe);
    debug::CallFrame::current()->awaits("its message to be taken by", target);
    if (debug::modes == nullptr) [[likely]]
      return send(descriptor_for(channel));
    debug::modes->offer({debug::Transfer::Kind::kMessage, target, header_bytes + bytes});
    const debug::Envelope envelope{&channel, pe, kind, key};
    debug::use_buffer(debug::LocalBuffer::read(header, header_bytes));
    debug::use_buffer(debug::LocalBuffer::read(payload, bytes), request);
    debug::tell(&debug::RaceHooks::sending, envelope);
    const pgas_status status = send(descriptor_for(channel));
    if (status == PGAS_OK) debug::tell(&debug::RaceHooks::sent, envelope);
    return status;
  }
};

// The program is done with the request.
void release(Job& job, Request& request) {
  debug::tell(&debug::RaceHooks::finished, &request);
  job.requests().release(request);
}

[[gnu::always_inline]] inline bool sent_at_once(pgas_channel handle, const Message& message) {
  if (message.header_bytes > am::kShortCopy || message.bytes > am::kShortCopy) return false;
  Job* job = process::running_job.load(std::memory_order_acquire);
  Messenger* messenger = job != nullptr ? job->messaging().messenger() : nullptr;
  Channel* channel = messenger != nullptr ? messenger->find(handle) : nullptr;
  return channel != nullptr && message.is_valid_on(*channel) &&
         messenger->try_short_send(*channel, message.pe, message.descriptor_for(*channel));
}

[[gnu::noinline]] pgas_status send(Call call, pgas_channel handle, const Message& message,
                                   BlockingMode blocking) {
  const bool active = message.kind == am::Kind::kActive;
  return with_channel(
      call, active ? InHandlers::kAllowed : InHandlers::kForbidden, handle,
      [&](Messenger& messenger, Channel& channel) -> pgas_status {
        if (!message.is_valid_on(channel)) return PGAS_ERR_ARGUMENT;
        const bool may_not_wait =
            active && (am::Callback::running() || channel.has(PGAS_CHANNEL_EXPLICIT));
        if (blocking == BlockingMode::kWait && may_not_wait) blocking = BlockingMode::kCopy;
        return message.send_on(channel, nullptr, [&](const am::SendDescriptor& descriptor) {
          return messenger.send(channel, message.pe, descriptor, blocking);
        });
      });
}

// Takes the entry point's own parameters, so that the fast path keeps them in registers.
template <BlockingMode How>
[[gnu::noinline]] pgas_status send_active(pgas_channel handle, int pe, int id, const void* header,
                                          size_t header_bytes, const void* payload, size_t bytes) {
  return send(How == BlockingMode::kWait ? "pgas_am_send" : "pgas_am_try_send", handle,
              Message::active(pe, id, header, header_bytes, payload, bytes), How);
}

template <BlockingMode How>
[[gnu::always_inline]] inline pgas_status send_active_fast(pgas_channel handle, auto... message) {
  if (sent_at_once(handle, Message::active(message...))) [[likely]]
    return PGAS_OK;
  return send_active<How>(handle, message...);
}

pgas_status start_send(Call call, pgas_channel handle, const Message& message,
                       pgas_request* request) {
  return with_channel(call, InHandlers::kAllowed, handle,
                      [&](Messenger& messenger, Channel& channel) -> pgas_status {
                        if (!message.is_valid_on(channel) || request == nullptr)
                          return PGAS_ERR_ARGUMENT;
                        Request& started = process::job().requests().take();
                        const pgas_status status = message.send_on(
                            channel, &started, [&](const am::SendDescriptor& descriptor) {
                              return messenger.start_send(channel, message.pe, descriptor, started);
                            });
                        if (status != PGAS_OK) release(process::job(), started);
                        if (status == PGAS_OK) *request = handle_of(&started);
                        return status;
                      });
}

// A member that has yet to come may be waiting for one of the channel's handlers.
void enter_collective_on(Channel& channel) {
  const Messenger::Invitation invitation(&channel);
  debug::tell(&debug::RaceHooks::waiting_for_handlers);
  debug::enter_quieting_collective(debug::CallFrame::current()->function(), channel.team);
}

bool is_source(const Channel& channel, int pe) {
  return pe == PGAS_ANY_PE || channel.members.has_rank(pe);
}

pgas_status outcome_of(const Request& request, pgas_receipt* receipt) {
  if (receipt != nullptr && request.receipt) *receipt = *request.receipt;
  return request.status;
}

bool is_done(pgas_request request) { return request == nullptr || request_of(request)->done(); }

pgas_status complete(Job& job, pgas_request& handle, pgas_receipt* receipt) {
  if (handle == nullptr) return PGAS_OK;
  Request& request = *request_of(std::exchange(handle, nullptr));
  const pgas_status status = outcome_of(request, receipt);
  release(job, request);
  return status;
}

}  // namespace

PGAS_EXPORT const char* pgas_status_text(pgas_status status) {
  switch (status) {
    case PGAS_OK:
      return "success";
    case PGAS_AGAIN:
      return "not yet; try again";
    case PGAS_ERR_ARGUMENT:
      return "an argument is not valid";
    case PGAS_ERR_TRUNCATED:
      return "the message was longer than the room for it";
    case PGAS_ERR_MEMORY:
      return "out of memory, or past a limit of the library";
    case PGAS_ERR_STATE:
      return "not allowed now: outside init and finalize, in a handler, or at this thread level";
    default:
      return "unknown status";
  }
}

PGAS_EXPORT pgas_status pgas_channel_open(shmem_team_t team, unsigned flags,
                                          pgas_channel* channel) {
  constexpr unsigned kExclusive = PGAS_CHANNEL_EXPLICIT | PGAS_CHANNEL_THREAD;
  return with_messages(__func__, InHandlers::kForbidden, [&](Job& job) -> pgas_status {
    coll::Team* members = find_team(job, team);
    if (members == nullptr || channel == nullptr || (flags & kExclusive) == kExclusive ||
        (flags & ~(kExclusive | PGAS_CHANNEL_BATCH)) != 0) {
      return PGAS_ERR_ARGUMENT;
    }
    debug::enter_collective(*members);
    return job.messaging().open(*members, flags, *channel);
  });
}

PGAS_EXPORT pgas_status pgas_channel_close(pgas_channel* channel) {
  return with_channel(__func__, InHandlers::kForbidden, channel != nullptr ? *channel : nullptr,
                      [&](Messenger& messenger, Channel& it) {
                        enter_collective_on(it);
                        messenger.close(it);
                        debug::tell(&debug::RaceHooks::handlers_done);
                        *channel = nullptr;
                        return PGAS_OK;
                      });
}

PGAS_EXPORT int pgas_progress(pgas_channel channel, uint64_t timeout_ns) {
  return with_channel(
      __func__, InHandlers::kForbidden, channel, [&](Messenger& messenger, Channel& it) {
        const std::chrono::nanoseconds timeout(std::min<uint64_t>(timeout_ns, INT64_MAX));
        debug::CallFrame::current()->awaits("a message");
        if (timeout < std::chrono::days(1)) debug::CallFrame::current()->may_end_unaided();
        return static_cast<int>(std::min<uint64_t>(messenger.progress(it, timeout), INT_MAX));
      });
}

PGAS_EXPORT pgas_status pgas_am_register(pgas_channel channel, pgas_handler handler,
                                         pgas_placer placer_or_null, void* user, int* id) {
  return with_channel(__func__, InHandlers::kForbidden, channel,
                      [&](Messenger& messenger, Channel& it) -> pgas_status {
                        if (handler == nullptr || id == nullptr) return PGAS_ERR_ARGUMENT;
                        debug::tell(&debug::RaceHooks::waiting_for_handlers);
                        debug::enter_quieting_collective("pgas_am_register", it.team);
                        am::Handler added{handler, placer_or_null, user};
                        debug::tell(&debug::RaceHooks::follow_handler, &it, &added);
                        const pgas_status status = messenger.add_handler(it, added, *id);
                        debug::tell(&debug::RaceHooks::handlers_done);
                        return status;
                      });
}

PGAS_FAST_EXPORT pgas_status pgas_am_send(pgas_channel channel, int pe, int id, const void* header,
                                          size_t header_bytes, const void* payload, size_t bytes) {
  return send_active_fast<BlockingMode::kWait>(channel, pe, id, header, header_bytes, payload,
                                               bytes);
}

PGAS_FAST_EXPORT pgas_status pgas_am_try_send(pgas_channel channel, int pe, int id,
                                              const void* header, size_t header_bytes,
                                              const void* payload, size_t bytes) {
  return send_active_fast<BlockingMode::kRefuse>(channel, pe, id, header, header_bytes, payload,
                                                 bytes);
}

PGAS_EXPORT pgas_status pgas_am_send_nb(pgas_channel channel, int pe, int id, const void* header,
                                        size_t header_bytes, const void* payload, size_t bytes,
                                        pgas_request* request) {
  return start_send(__func__, channel,
                    Message::active(pe, id, header, header_bytes, payload, bytes), request);
}

PGAS_EXPORT pgas_status pgas_am_barrier(pgas_channel channel) {
  return with_channel(__func__, InHandlers::kForbidden, channel,
                      [](Messenger& messenger, Channel& it) {
                        enter_collective_on(it);
                        messenger.barrier(it);
                        debug::tell(&debug::RaceHooks::handlers_done);
                        return PGAS_OK;
                      });
}

PGAS_FAST_EXPORT pgas_status pgas_send(pgas_channel channel, int pe, uint64_t tag,
                                       const void* buffer, size_t bytes) {
  const Message message = Message::tagged(pe, tag, buffer, bytes);
  if (!am::Callback::running() && sent_at_once(channel, message)) return PGAS_OK;
  return send(__func__, channel, message, BlockingMode::kWait);
}

PGAS_EXPORT pgas_status pgas_send_nb(pgas_channel channel, int pe, uint64_t tag, const void* buffer,
                                     size_t bytes, pgas_request* request) {
  return start_send(__func__, channel, Message::tagged(pe, tag, buffer, bytes), request);
}

PGAS_EXPORT pgas_status pgas_recv(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                  void* buffer, size_t room, pgas_receipt* receipt_or_null) {
  return with_channel(
      __func__, InHandlers::kForbidden, channel,
      [&](Messenger& messenger, Channel& it) -> pgas_status {
        if (!is_source(it, pe) || !is_buffer(buffer, room)) return PGAS_ERR_ARGUMENT;
        pe == PGAS_ANY_PE
            ? debug::CallFrame::current()->awaits("a message from any PE")
            : debug::CallFrame::current()->awaits("a message from", it.members.pe(pe));
        Request request(1);
        messenger.start_receive(it, {pe, tag, ignore}, {static_cast<std::byte*>(buffer), room},
                                request);
        process::job().router().waiter().until([&] { return request.done(); });
        if (debug::finding_races() && request.receipt) {
          const pgas_receipt& got = *request.receipt;
          debug::tell(&debug::RaceHooks::received,
                      debug::Envelope{&it, got.source, am::Kind::kTagged, got.tag});
          debug::use_buffer(debug::LocalBuffer::written(buffer, std::min(room, got.bytes)));
        }
        return outcome_of(request, receipt_or_null);
      });
}

PGAS_EXPORT pgas_status pgas_recv_nb(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                     void* buffer, size_t room, pgas_request* request) {
  return with_channel(__func__, InHandlers::kAllowed, channel,
                      [&](Messenger& messenger, Channel& it) {
                        if (!is_source(it, pe) || !is_buffer(buffer, room) || request == nullptr) {
                          return PGAS_ERR_ARGUMENT;
                        }
                        Request& started = process::job().requests().take();
                        debug::tell(&debug::RaceHooks::start_receive, &it, &started);
                        debug::use_buffer(debug::LocalBuffer::written(buffer, room), &started);
                        messenger.start_receive(it, {pe, tag, ignore},
                                                {static_cast<std::byte*>(buffer), room}, started);
                        *request = handle_of(&started);
                        return PGAS_OK;
                      });
}

PGAS_EXPORT pgas_status pgas_probe(pgas_channel channel, int pe, uint64_t tag, uint64_t ignore,
                                   pgas_receipt* receipt) {
  return with_channel(
      __func__, InHandlers::kForbidden, channel, [&](Messenger& messenger, Channel& it) {
        if (!is_source(it, pe) || receipt == nullptr) return PGAS_ERR_ARGUMENT;
        const auto found = messenger.probe(it, {pe, tag, ignore});
        if (!found) return PGAS_AGAIN;
        *receipt = *found;
        debug::tell(&debug::RaceHooks::received,
                    debug::Envelope{&it, found->source, am::Kind::kTagged, found->tag});
        return PGAS_OK;
      });
}

PGAS_EXPORT pgas_status pgas_test(pgas_request* request, pgas_receipt* receipt_or_null) {
  return with_messages(__func__, InHandlers::kForbidden, [&](Job& job) -> pgas_status {
    if (request == nullptr) return PGAS_ERR_ARGUMENT;
    if (!job.router().waiter().test([&] { return is_done(*request); })) return PGAS_AGAIN;
    return complete(job, *request, receipt_or_null);
  });
}

PGAS_EXPORT pgas_status pgas_wait(pgas_request* request, pgas_receipt* receipt_or_null) {
  return with_messages(__func__, InHandlers::kForbidden, [&](Job& job) -> pgas_status {
    if (request == nullptr) return PGAS_ERR_ARGUMENT;
    debug::CallFrame::current()->awaits("a request");
    job.router().waiter().until([&] { return is_done(*request); });
    return complete(job, *request, receipt_or_null);
  });
}

PGAS_EXPORT pgas_status pgas_wait_any(pgas_request* requests, size_t count, size_t* index,
                                      pgas_receipt* receipt_or_null) {
  return with_messages(__func__, InHandlers::kForbidden, [&](Job& job) -> pgas_status {
    if (!is_buffer(requests, count) || index == nullptr) return PGAS_ERR_ARGUMENT;
    debug::CallFrame::current()->awaits("a request");
    *index = SIZE_MAX;
    job.router().waiter().until([&] {
      bool all_null = true;
      for (size_t i = 0; i < count && *index == SIZE_MAX; ++i) {
        if (requests[i] == nullptr) continue;
        all_null = false;
        if (is_done(requests[i])) *index = i;
      }
      return all_null || *index != SIZE_MAX;
    });
    return *index == SIZE_MAX ? PGAS_OK : complete(job, requests[*index], receipt_or_null);
  });
}

PGAS_EXPORT pgas_status pgas_cancel(pgas_request* request) {
  return with_messages(__func__, InHandlers::kAllowed, [&](Job& job) {
    if (request == nullptr) return PGAS_ERR_ARGUMENT;
    Messenger* messenger = job.messaging().messenger();
    if (*request == nullptr || messenger == nullptr || !messenger->cancel(*request_of(*request))) {
      return PGAS_AGAIN;
    }
    release(job, *request_of(std::exchange(*request, nullptr)));
    return PGAS_OK;
  });
}

PGAS_EXPORT pgas_status pgas_on_complete(pgas_request* request, pgas_callback callback,
                                         void* user) {
  return with_messages(__func__, InHandlers::kAllowed, [&](Job& job) {
    if (request == nullptr || callback == nullptr) return PGAS_ERR_ARGUMENT;
    debug::tell(&debug::RaceHooks::follow_callback, request_of(*request), &callback, &user);
    job.requests().on_complete(request_of(std::exchange(*request, nullptr)), callback, user);
    return PGAS_OK;
  });
}

PGAS_EXPORT pgas_status pgas_counter(const char* name, uint64_t* value) {
  return with_messages(__func__, InHandlers::kAllowed, [&](Job& job) {
    if (name == nullptr || value == nullptr) return PGAS_ERR_ARGUMENT;
    const auto* found =
        std::ranges::find(kCounterNames, std::string_view(name), &CounterName::name);
    if (found == kCounterNames.end()) return PGAS_ERR_ARGUMENT;
    *value = (job.counters().*found->counter).get();
    return PGAS_OK;
  });
}

}  // namespace pgas::api
