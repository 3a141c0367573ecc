#include "net/verbs/network.hpp"

#include <algorithm>

#include "core/os/thread.hpp"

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
      windows_(device, host_.addresses),
      queues_(device, receives),
      station_{host_, device, queues_, windows_, pool_},
      connector_(host_, device, queues_,
                 {.connected =
                      [this](int pe, const QueuePair& pair) {
                        const std::lock_guard lock(mutex_);
                        link_to(pe).connect(pair);
                      },
                  .lost =
                      [this](std::string cause) {
                        const std::lock_guard lock(mutex_);
                        loss_.note(std::move(cause));
                      }}),
      service_thread_(start_thread("pgas/verbs", host_.cpus,
                                   [this](const std::stop_token& stop) { serve(stop); })) {}

bool VerbsNetwork::put(int pe, Location dest, const void* source, size_t bytes,
                       Completion* completion) {
  const std::lock_guard lock(mutex_);
  Link& link = link_to(pe);
  if (!link.try_put_inline(dest, source, bytes)) {
    return submit(link, write_of(dest, source, bytes, completion), completion, true);
  }
  owe_flush(link);
  return true;
}

bool VerbsNetwork::put_at_once(int pe, Location dest, std::span<const std::byte> source) {
  const std::lock_guard lock(mutex_);
  Link& link = link_to(pe);
  if (!link.try_put_inline(dest, source.data(), source.size())) [[unlikely]]
    return false;
  owe_flush(link);
  return true;
}

bool VerbsNetwork::get(int pe, void* dest, Location source, size_t bytes, Completion* completion) {
  const std::lock_guard lock(mutex_);
  return submit(
      link_to(pe),
      Transfer{IBV_WR_RDMA_READ, source, {static_cast<std::byte*>(dest), bytes}, completion},
      completion, completion == nullptr);
}

bool VerbsNetwork::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                          Completion* completion) {
  const std::lock_guard lock(mutex_);
  return submit(link_to(pe), AtomicAttempt{target, operation, fetched, completion}, completion,
                !operation.awaited);
}

// Refusing records has the mailbox pack the next ones into a single post.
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

std::unique_ptr<Exposure> VerbsNetwork::expose(std::span<const std::byte> memory) {
  struct Registered : Exposure {
    Registration registration;
  };
  auto exposure = std::make_unique<Registered>();
  exposure->registration = device_.try_register(memory, IBV_ACCESS_REMOTE_READ);
  if (!exposure->registration) return nullptr;
  exposure->key = exposure->registration->rkey;
  return exposure;
}

bool VerbsNetwork::get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t key,
                               Completion& completion) {
  Transfer read{IBV_WR_RDMA_READ, {}, dest, &completion};
  read.exposed = {{read.remote, dest.size(), address}, key};
  const std::lock_guard lock(mutex_);
  return submit(link_to(pe), std::move(read), &completion, false);
}

bool VerbsNetwork::submit(Link& link, Operation operation, Completion* completion,
                          bool owes_flush) {
  if (link.is_full()) return false;
  if (completion != nullptr) completion->expect();
  enqueue(link, std::move(operation));
  if (owes_flush) owe_flush(link);
  return true;
}

void VerbsNetwork::owe_flush(Link& link) {
  link.owe_flush();
  links_.list_as_unflushed(link);
}

void VerbsNetwork::enqueue(Link& link, Operation operation) {
  link.accept(std::move(operation), fences_);
  if (link.is_waiting()) progress();  // What it waits for may have finished already.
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
    if (!links_.unflushed().empty()) progress();  // What has finished already needs no flush.
    for (Link* link : links_.unflushed()) {
      link->flush(flushes, fences_);
      note_if_stalled(*link);
    }
  }
  host_.waiter.poll_until([&] { return flushes.done(); });
}

void VerbsNetwork::start_quiet(int pe, Completion& completion) {
  const std::lock_guard lock(mutex_);
  Link& link = link_to(pe);
  link.flush(completion, fences_);
  note_if_stalled(link);
}

bool VerbsNetwork::register_memory(Location start, std::span<std::byte> memory) {
  try {
    OwnWindow window = windows_.open(start, memory);
    const std::lock_guard lock(mutex_);
    windows_.add(std::move(window));
    return true;
  } catch (const Error& refusal) {
    report(host_.pe,
           fmt::format("{}: {}", net::without_a_window_in(start.segment), refusal.what()));
    return false;
  }
}

void VerbsNetwork::unregister_memory(Location start) {
  const std::lock_guard lock(mutex_);
  windows_.remove(start);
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
  loss_.expect();
}

// The program may never call again, so the service thread takes over what is left waiting.
void VerbsNetwork::note_if_stalled(Link& link) {
  if (!link.needs_progress()) return;
  if (!std::exchange(link.listed_as_stalled, true)) stalled_.push_back(&link);
  if (std::exchange(ticks_left_, kTicksAfterAStall) == 0) alarm_.ring();
}

bool VerbsNetwork::progress() {
  if (loss_) return false;
  bool moved = queues_.poll_sends([this](const ibv_wc& completion) { on_send(completion); });
  moved |=
      queues_.poll_receives([this](const ibv_wc& completion, std::span<const std::byte> bytes) {
        if (completion.status == IBV_WC_SUCCESS) return on_notice(bytes);
        loss_.note(fmt::format("a receive failed: {}", ibv_wc_status_str(completion.status)));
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
  if (completion.status == IBV_WC_SUCCESS) return link_to(pe).on_completion(completion);
  loss_.note(fmt::format("{} to PE {} failed: {}{}", SendQueue::operation_of(completion), pe,
                         ibv_wc_status_str(completion.status),
                         completion.status == IBV_WC_RETRY_EXC_ERR
                             ? "; that PE has died, or the fabric no longer reaches it"
                             : ""));
}

void VerbsNetwork::on_notice(std::span<const std::byte> bytes) {
  const Notice& notice = *reinterpret_cast<const Notice*>(bytes.data());
  Link& link = link_to(notice.sender);
  switch (notice.kind) {
    case Notice::Kind::kPost:
      land_post(host_.addresses, listener_, notice.sender, notice.post.where, notice.post.value,
                bytes.subspan(sizeof notice));
      break;
    case Notice::Kind::kAtomic: {
      Notice reply{.kind = Notice::Kind::kFetched, .sender = 0, .fetched = 0};
      const auto& [where, operation] = notice.atomic;
      operation.apply_to(host_.addresses.serve(notice.sender, where, operation.bytes),
                         &reply.fetched);
      link.answer(reply);
      break;
    }
    case Notice::Kind::kWindowWanted:
      host_.addresses.serve(notice.sender, notice.wanted, 1);  // Refuses what is not there.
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

}  // namespace pgas::verbs
