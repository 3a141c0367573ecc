#include "net/verbs/network.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <cstring>

#include "core/thread.hpp"

namespace pgas::verbs {
namespace {

// Long enough that a busy PE seldom needs a system call to start the ticks again.
constexpr int kTicksAfterAStall = 50;

Transfer write_of(Location dest, const void* source, size_t bytes, Completion* completion) {
  return {IBV_WR_RDMA_WRITE,
          dest,
          {static_cast<std::byte*>(const_cast<void*>(source)), bytes},
          completion};
}

}  // namespace

VerbsNetwork::VerbsNetwork(NetworkHost host, const Device& device, size_t receives)
    : host_(std::move(host)),
      device_(device),
      wake_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")),
      windows_(device, host_.addresses),
      queues_(device, receives),
      station_{host_, device, queues_, windows_},
      connector_(host_, device, queues_,
                 {.connected =
                      [this](int pe, const QueuePair& pair) {
                        const std::lock_guard lock(mutex_);
                        link_to(pe).connect(pair);
                      },
                  .lost =
                      [this](std::string cause) {
                        const std::lock_guard lock(mutex_);
                        note_loss(std::move(cause));
                      }}),
      service_thread_(start_thread("pgas-verbs", host_.cpus,
                                   [this](const std::stop_token& stop) { serve(stop); })) {}

bool VerbsNetwork::put(int pe, Location dest, const void* source, size_t bytes,
                       Completion* completion) {
  return submit(pe, write_of(dest, source, bytes, completion), completion);
}

bool VerbsNetwork::get(int pe, void* dest, Location source, size_t bytes, Completion* completion) {
  return submit(
      pe, Transfer{IBV_WR_RDMA_READ, source, {static_cast<std::byte*>(dest), bytes}, completion},
      completion);
}

bool VerbsNetwork::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                          Completion* completion) {
  return submit(pe, AtomicAttempt{target, operation, fetched, completion}, completion);
}

// Refusing records has the mailbox pack the next ones into a single post. Credits and FINs are
// never refused, as their sender may make no further call.
bool VerbsNetwork::post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) {
  const std::lock_guard lock(mutex_);
  Link& link = link_to(pe);
  if (link.is_full() && !rest.empty()) return false;
  if (rest.size() > kLongestRestInNotice) {
    enqueue(link, write_of(dest + sizeof word, rest.data(), rest.size(), nullptr));
    rest = {};
  }
  enqueue(link, Post{dest, word, rest});
  return true;
}

bool VerbsNetwork::submit(int pe, Operation operation, Completion* completion) {
  const std::lock_guard lock(mutex_);
  Link& link = link_to(pe);
  if (link.is_full()) return false;
  if (completion != nullptr) completion->expect();
  enqueue(link, std::move(operation));
  return true;
}

void VerbsNetwork::enqueue(Link& link, Operation operation) {
  link.accept(std::move(operation), fences_);
  if (link.is_waiting()) progress();  // What it waits for may have finished already.
  if (!std::exchange(link.listed_as_unflushed, true)) unflushed_.push_back(&link);
  note_if_stalled(link);
}

void VerbsNetwork::fence() {
  const std::lock_guard lock(mutex_);
  ++fences_;
}

void VerbsNetwork::quiet() {
  Completion flushes;
  {
    const std::lock_guard lock(mutex_);
    if (!unflushed_.empty()) progress();  // What has finished already needs no flush.
    // A link stays listed until its flush is over, as another thread's quiet has to wait too.
    std::erase_if(unflushed_,
                  [](Link* link) { return !(link->listed_as_unflushed = link->needs_flush()); });
    for (Link* link : unflushed_) {
      flushes.expect();
      link->accept(Flush{&flushes}, fences_);
      note_if_stalled(*link);
    }
  }
  host_.waiter.poll_until([&] { return flushes.done(); });
}

bool VerbsNetwork::register_memory(Location start, std::span<std::byte> memory) {
  try {
    OwnWindow window = windows_.open(start, memory);
    const std::lock_guard lock(mutex_);
    windows_.add(std::move(window));
    return true;
  } catch (const Error& refusal) {
    report(host_.pe, fmt::format("the symmetric heap cannot grow: {}", refusal.what()));
    return false;
  }
}

bool VerbsNetwork::poll() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && progress();
}

void VerbsNetwork::listen(Listener listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

void VerbsNetwork::expect_departures() {
  const std::lock_guard lock(mutex_);
  departing_ = true;
}

Link& VerbsNetwork::link_to(int pe) {
  const auto [entry, added] = links_.try_emplace(pe, pe, station_);
  if (added) {
    to_connect_.push_back(pe);
    wake_service_thread();
  }
  return entry->second;
}

// The program may never call again, so the service thread takes over what is left waiting.
void VerbsNetwork::note_if_stalled(Link& link) {
  if (!link.needs_progress()) return;
  if (!std::exchange(link.listed_as_stalled, true)) stalled_.push_back(&link);
  if (std::exchange(ticks_left_, kTicksAfterAStall) == 0) wake_service_thread();
}

bool VerbsNetwork::progress() {
  if (loss_) return false;
  bool moved = queues_.poll_sends([this](const ibv_wc& completion) { on_send(completion); });
  moved |=
      queues_.poll_receives([this](const ibv_wc& completion, std::span<const std::byte> bytes) {
        if (completion.status == IBV_WC_SUCCESS) return on_notice(bytes);
        note_loss(fmt::format("a receive failed: {}", ibv_wc_status_str(completion.status)));
      });
  std::erase_if(stalled_, [&](Link* link) {
    moved |= link->advance();
    return !(link->listed_as_stalled = link->needs_progress());
  });
  return moved;
}

void VerbsNetwork::on_send(const ibv_wc& completion) {
  if (loss_) return;
  const int pe = SendQueue::pe_of(completion);
  Link& link = links_.at(pe);
  if (completion.status == IBV_WC_SUCCESS) return link.on_completion(completion);
  note_loss(fmt::format("{} to PE {} failed: {}{}", link.operation_name(completion), pe,
                        ibv_wc_status_str(completion.status),
                        completion.status == IBV_WC_RETRY_EXC_ERR
                            ? "; that PE has died, or the fabric no longer reaches it"
                            : ""));
}

void VerbsNetwork::on_notice(std::span<const std::byte> bytes) {
  const Notice& notice = *reinterpret_cast<const Notice*>(bytes.data());
  Link& link = link_to(notice.sender);
  switch (notice.kind) {
    case Notice::Kind::kPost: {
      std::byte* dest = host_.addresses.local(notice.post.where);
      std::ranges::copy(bytes.subspan(sizeof notice), dest + sizeof notice.post.value);
      apply(AtomicOp::kSet, dest, notice.post.value);
      if (listener_) listener_(notice.sender);
      break;
    }
    case Notice::Kind::kAtomic: {
      Notice reply{.kind = Notice::Kind::kFetched, .sender = 0, .fetched = 0};
      notice.atomic.operation.apply_to(host_.addresses.local(notice.atomic.where), &reply.fetched);
      link.answer(reply);
      break;
    }
    case Notice::Kind::kWindowWanted:
      link.answer(
          {.kind = Notice::Kind::kWindow, .sender = 0, .window = windows_.at(notice.wanted)});
      break;
    case Notice::Kind::kFetched:
      link.on_fetched(notice.fetched);
      break;
    case Notice::Kind::kWindow:
      link.on_window(notice.window);
      break;
  }
  note_if_stalled(link);
}

void VerbsNetwork::note_loss(std::string cause) {
  if (loss_ || departing_) return;
  loss_ = {std::move(cause), Clock::now()};
  wake_service_thread();
}

void VerbsNetwork::wake_service_thread() const { eventfd_write(wake_.get(), 1); }

}  // namespace pgas::verbs
