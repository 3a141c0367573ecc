#include "net/ucx/network.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "core/os/thread.hpp"

namespace pgas::ucx {
namespace {

constinit std::atomic<UcxNetwork*> running = nullptr;
constinit std::atomic<void (*)()> finish_at_exit = nullptr;

// A process may exit with its job still running. UCX's own destructors come after this one, but the
// library's, which finishes the job, may come later too.
[[gnu::destructor]] void halt_at_exit() noexcept {
  if (auto* finish = finish_at_exit.load()) finish();
  if (UcxNetwork* network = running.exchange(nullptr)) network->halt();
}

}  // namespace

UcxNetwork::UcxNetwork(NetworkHost host, const Worker& worker)
    : host_(std::move(host)), station_{host_, worker, loss_} {
  set_handler([](void* self, const void* header, size_t header_bytes, void* payload, size_t bytes,
                 const ucp_am_recv_param_t* how) {
    return static_cast<UcxNetwork*>(self)->on_message(
        {static_cast<const std::byte*>(header), header_bytes},
        {static_cast<std::byte*>(payload), bytes},
        (how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0);
  });
  service_thread_ =
      start_thread("pgas/ucx", host_.cpus, [this](const std::stop_token& stop) { serve(stop); });
  finish_at_exit = host_.finish_at_exit;
  running = this;
}

// What is still to be sent may be the news of a global exit.
void UcxNetwork::halt() noexcept {
  if (getpid() != process_) return;  // A forked child has no service thread.
  wait_briefly_until(kTimeToSendAtExit, [&] {
    return loss_ || std::ranges::none_of(links_.all() | std::views::values, &Link::is_sending);
  });
  halted_ = true;
  wait_briefly_until(kTimeToStopPolling, [] { return true; });
}

// `holds` runs under the mutex. The wait is bounded, as the mutex's holder may be this thread.
template <class Condition>
void UcxNetwork::wait_briefly_until(std::chrono::milliseconds limit, Condition holds) {
  for (const auto deadline = net::Clock::now() + limit; net::Clock::now() < deadline;) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && holds()) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

UcxNetwork::~UcxNetwork() {
  running = nullptr;
  service_thread_ = {};
  loss_.expect();
  set_handler([](auto...) { return UCS_OK; });
  // Closing polls, and so may call back into any link.
  for (auto& [pe, link] : links_.all()) link.close();
}

void UcxNetwork::set_handler(ucp_am_recv_callback_t handler) {
  ucp_am_handler_param_t parameters{};
  parameters.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                          UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
  parameters.id = kMessageId;
  parameters.flags = UCP_AM_FLAG_WHOLE_MSG;
  parameters.cb = handler;
  parameters.arg = this;
  succeed(ucp_worker_set_am_recv_handler(station_.worker.get(), &parameters), "take a handler");
}

template <class Give>
bool UcxNetwork::submit(int pe, Give give) {
  const std::lock_guard lock(mutex_);
  Link& link = links_.to(pe, station_);
  const bool ready = link.is_ready(fences_);
  if (ready) give(link);
  if (link.needs_flush()) links_.list_as_unflushed(link);
  hand_over_what_is_left();
  return ready;
}

bool UcxNetwork::put(int pe, Location dest, const void* source, size_t bytes,
                     Completion* completion) {
  return submit(pe, [&](Link& link) {
    link.put(dest, {static_cast<const std::byte*>(source), bytes}, completion);
  });
}

bool UcxNetwork::get(int pe, void* dest, Location source, size_t bytes, Completion* completion) {
  return submit(pe, [&](Link& link) {
    link.get({static_cast<std::byte*>(dest), bytes}, source, completion);
  });
}

bool UcxNetwork::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                        Completion* completion) {
  return submit(pe, [&](Link& link) { link.atomic(target, operation, fetched, completion); });
}

bool UcxNetwork::post(int pe, Location dest, uint64_t word, std::span<const std::byte> rest) {
  if (!rest.empty()) return submit(pe, [&](Link& link) { link.post(dest, word, rest); });
  const std::lock_guard lock(mutex_);
  links_.to(pe, station_).post(dest, word, {});
  hand_over_what_is_left();
  return true;
}

bool UcxNetwork::batch(int pe, const Update& update) {
  bool taken = false;
  submit(pe, [&](Link& link) {
    taken = link.batch(update);
    if (bundles_due_) return;
    bundles_due_ = net::Clock::now() + kLongestHold;
    station_.left_unfinished = true;
  });
  return taken;
}

// Whichever thread polls here answers such a get, so there is nothing to register.
std::unique_ptr<Exposure> UcxNetwork::expose(std::span<const std::byte> /*memory*/) {
  return std::make_unique<Exposure>();
}

bool UcxNetwork::get_exposed(int pe, std::span<std::byte> dest, uint64_t address, uint32_t /*key*/,
                             Completion& completion) {
  return submit(pe, [&](Link& link) { link.get_exposed(dest, address, completion); });
}

void UcxNetwork::fence() {
  const std::lock_guard lock(mutex_);
  ++fences_;
}

void UcxNetwork::quiet() {
  Completion flushes;
  {
    const std::lock_guard lock(mutex_);
    for (Link* link : links_.unflushed()) link->flush(flushes);
  }
  host_.waiter.poll_until([&] { return flushes.done(); });
}

void UcxNetwork::start_quiet(int pe, Completion& completion) {
  const std::lock_guard lock(mutex_);
  links_.to(pe, station_).flush(completion);
  hand_over_what_is_left();
}

bool UcxNetwork::register_memory(Location start, std::span<std::byte> memory) {
  if (!station_.worker.has_rdma()) return true;
  try {
    const std::lock_guard lock(mutex_);
    station_.windows.add(station_.worker.open_window(start, memory));
    return true;
  } catch (const Error& refusal) {
    report(host_.pe,
           fmt::format("{}: {}", net::without_a_window_in(start.segment), refusal.what()));
    return false;
  }
}

void UcxNetwork::unregister_memory(Location start) {
  if (!station_.worker.has_rdma()) return;
  const std::lock_guard lock(mutex_);
  retired_keys_.push_back(station_.windows.remove(start).packed_key);
}

bool UcxNetwork::poll() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return false;
  polls_.add();
  station_.send_bundles();
  // News of the service thread's work keeps a waiting thread awake, and so takes over from it.
  const bool moved = progress() || std::exchange(served_, false);
  hand_over_what_is_left();
  return moved;
}

void UcxNetwork::listen(Listener listener) {
  const std::lock_guard lock(mutex_);
  station_.listener = std::move(listener);
}

void UcxNetwork::expect_sleep() {
  sleeper_ = true;
  if (!standing_in_) alarm_.ring();
}

void UcxNetwork::expect_departures() {
  const std::lock_guard lock(mutex_);
  loss_.expect();
}

ucs_status_t UcxNetwork::on_message(std::span<const std::byte> header, std::span<std::byte> payload,
                                    bool only_described) noexcept {
  Header known{};
  if (header.size() != sizeof known) return UCS_OK;
  std::memcpy(&known, header.data(), sizeof known);
  if (known.secret != station_.worker.preamble().secret) return UCS_OK;
  try {
    Link& link = links_.to(known.sender, station_);
    only_described ? link.receive_large(known, payload.data(), payload.size())
                   : link.receive(known, payload);
  } catch (const std::exception& error) {
    loss_.note(error.what());
  }
  return only_described ? UCS_INPROGRESS : UCS_OK;
}

// The program may never call again, and UCX's descriptor does not tell of work that came after the
// service thread went to sleep on it.
void UcxNetwork::hand_over_what_is_left() {
  if (std::exchange(station_.left_unfinished, false) && standing_in_.exchange(false)) alarm_.ring();
}

bool UcxNetwork::progress() {
  if (loss_ || halted_) return false;
  const bool moved = ucp_worker_progress(station_.worker.get()) != 0;
  const bool resumed = station_.advance_stalled();
  // It may be what another thread is asleep for.
  if (moved) host_.waiter.wake_word().wake();
  return moved || resumed;
}

}  // namespace pgas::ucx
