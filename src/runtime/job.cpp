#include "runtime/job.hpp"

#include "core/error.hpp"
#include "runtime/exit/early_finish.hpp"
#include "runtime/exit/exit.hpp"
#include "runtime/network_plan.hpp"
#include "runtime/process.hpp"
#include "runtime/tasks.hpp"

namespace pgas {
namespace {

// In a global exit peers are expected to disconnect, while our exit handlers may still be running.
void fail_for_the_network(std::string_view cause) {
  if (!in_global_exit() && !early_finish::has_begun()) process::fail("the network", cause);
}

// Any finalize at exit must come first, as it both uses and destroys the network.
void before_driver_unloads() noexcept {
  finalize_among_destructors();
  NetworkHalt::now();
}

Job::Properties properties_of(const Backend& backend, const NetworkPlan& plan) {
  const net::Capabilities can = backend.adapter().capabilities();
  const auto yes_or_no = [](bool it) { return it ? "yes" : "no"; };
  return {
      {"transport", backend.adapter().describe()},
      {"reason", backend.reason()},
      {"rdma", yes_or_no(can.rdma)},
      {"ordered_writes", yes_or_no(can.ordered_writes)},
      {"atomics", plan.atomics == net::AtomicScope::kNoAtomics ? "cpu" : "nic"},
      {"max_connections",
       can.max_connections == SIZE_MAX ? "unlimited" : std::to_string(can.max_connections)},
  };
}

}  // namespace

Job::Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals,
         AddressMap& addresses)
    : Job(bootstrap, settings, globals, addresses, shm::FileExchange()) {}

Job::Job(Bootstrap& bootstrap, const Settings& settings, const Globals& globals,
         AddressMap& addresses, const shm::FileExchange& exchange)
    : bootstrap_(bootstrap),
      layout_(settings, bootstrap.n_pes()),
      backend_(settings, bootstrap.pe(),
               JobInfo::own_node(bootstrap, settings).size < bootstrap.n_pes()),
      info_(JobInfo::gather(bootstrap, {settings, layout_.messages, layout_.segment.bytes(),
                                        exchange.address(), backend_})),
      memory_({bootstrap.pe(), info_.node, layout_.segment.bytes(), layout_.local_heap_size,
               info_.local_capacity, info_.heap_capacity, info_.quarantine_bytes, globals.image(),
               globals.file()},
              exchange, addresses),
      waiter_(*addresses.wake_word(bootstrap.pe()), info_.oversubscribed, process::check_job,
              tasks::run_others),
      proxy_(bootstrap.pe(), addresses, layout_.proxy_slot, waiter_),
      router_(bootstrap.pe(), bootstrap.n_pes(), info_.placement, addresses, waiter_),
      finalize_watch_(router_, layout_.finalize_stage),
      staging_(layout_.staging),
      teams_({router_, [this]() -> coll::StepTransport& { return messaging_.started_messenger(); },
              info_.sockets, &staging_},
             layout_.teams),
      active_sets_(teams_.setup()),
      budget_(info_.node_budget, *reinterpret_cast<MemoryBudget::Usage*>(addresses.direct(
                                     layout_.memory_usage, info_.node.front().pe))),
      messaging_(router_, teams_, layout_.messages, counters_, info_.cpus),
      requests_(router_, counters_),
      deadlock_detector_({.router = router_,
                          .waves = layout_.waves,
                          .diagnostics = layout_.diagnostics,
                          .always = settings.check,
                          .moves_if_idle = [this] { return moves_if_idle(); },
                          .fail = process::fail}) {
  addresses.admit(info_.local_capacity, &registry_);
  if (std::ssize(info_.node) < bootstrap.n_pes()) start_network(settings, addresses);
  router_.attach(&proxy_, network_ ? &*network_ : nullptr);
  router_.set_finalize_watch(&finalize_watch_);
  if (!info_.one_executable) addresses.set_executables(&executables_.emplace(bootstrap));
  start_heaps(settings, addresses);
  if (globals.file() == nullptr) serve_neighbours();
  router_.set_all_globals_mapped(
      globals.file() != nullptr && std::ranges::all_of(info_.node, [&](const auto& member) {
        return addresses.direct(Location{Segment::kGlobals, 0}, member.pe) != nullptr;
      }));
  if (!bootstrap.broadcasts_exit())
    abort_broadcast_.emplace(router_, layout_.exit_reason, info_.cpus, process::on_remote_exit);
  if (debug::Modes::wanted(settings) != 0) {
    start_modes(settings, addresses);
  } else {
    inline_map_.emplace(addresses, info_.placement.neighbours_of(router_.pe()));
  }
  if (settings.debug) report(router_.pe(), describe(globals));
  // The inline path neither checks that its target runs our executable, nor calls a debugging mode.
  if (info_.one_executable && !modes_) process::inline_flows = router_.default_context().flows;
}

void Job::start_network(const Settings& settings, AddressMap& addresses) {
  backend_.settle(settings, bootstrap_, info_.shortfall);
  net::Adapter& adapter = backend_.adapter();
  bootstrap_.put(Key::kAddress, adapter.address());
  bootstrap_.fence();

  const NetworkPlan plan = NetworkPlan::agree(bootstrap_, settings, adapter, info_.host_pes);
  addresses.leave_long_atomics_to_the_adapter(plan.atomics == net::AtomicScope::kAdapter);
  network_.emplace(adapter,
                   net::Engine::Config{
                       .job = {.pe = router_.pe(),
                               .n_pes = router_.n_pes(),
                               .before_unload = before_driver_unloads},
                       .address_of = [this](int pe) { return bootstrap_.get(pe, Key::kAddress); },
                       .workers = settings.workers,
                       .adapter_atomics = plan.atomics != net::AtomicScope::kNoAtomics,
                       .placement = info_.placement,
                       .addresses = addresses,
                       .wake_word = waiter_.wake_word(),
                       .counters = counters_,
                       .cpus = info_.cpus,
                       .fail = fail_for_the_network,
                       .tuning = plan.tuning,
                   });
  network_halt_.emplace(*network_);
  network_properties_ = properties_of(backend_, plan);
}

// The modes have their hooks on the slow paths alone.
void Job::start_modes(const Settings& settings, AddressMap& addresses) {
  addresses.close_fast_path();
  messaging_.keep_to_the_slow_path();
  if (layout_.report_funnel) report_writer_.emplace(router_, *layout_.report_funnel);
  modes_.emplace(settings, debug::JobParts{
                               .router = router_,
                               .world = teams_.world(),
                               .counters = counters_,
                               .diagnostics = layout_.diagnostics,
                               .report_writer = report_writer_ ? &*report_writer_ : nullptr,
                               .cpus = info_.cpus,
                               .thread_level = process::thread_level,
                               .fail = process::fail,
                               .abort = process::abort_job,
                           });
}

// The wait ends with the process, as the job is over.
void Job::finish_modes() {
  if (!early_finish::call_off()) waiter_.poll_until([] { return false; });
  modes_->finish();
}

void Job::serve_neighbours() {
  if (info_.node.size() == 1) return;
  std::call_once(proxy_started_, [this] {
    proxy_thread_.emplace(router_.pe(), info_.node_pes(), router_.addresses(), layout_.proxy_slot,
                          info_.cpus);
  });
}

void Job::start_heaps(const Settings& settings, AddressMap& addresses) {
  const auto forget_huge_pages = [this](Interval pages) {
    if (shm::HugePages* started = started_huge_pages_) started->forget(pages.start, pages.end);
  };
  heap_.emplace(Arena::Config{Segment::kHeap, memory_.heap(), addresses, router_,
                              settings.symmetric_size ? nullptr : &budget_, info_.cpus,
                              forget_huge_pages, settings.huge_pages, info_.quarantine_bytes},
                shm::NodeMemory::heap_alignment(info_.heap_capacity), teams_.world(),
                [this, wanted = settings.huge_pages && !router_.pins_memory()](size_t bytes) {
                  on_heap_grown(bytes, wanted);
                });
  // A heap of a given size must hold as much under --check or a memory checker as without.
  if ((settings.check || info_.has_memory_checker) && !settings.symmetric_size) heap_->leave_gaps();
  local_heap_.emplace(Arena::Config{Segment::kLocal, memory_.local_heap(), addresses, router_,
                                    &budget_, info_.cpus, nullptr, settings.huge_pages},
                      [this] {
                        memory_.publish_local_heap_size();
                        make_room_in_the_budget();
                      });
}

// A new block may need the memory of free pages that are kept for reuse. Other PEs give theirs back
// in their own time, unless they are stopped.
void Job::make_room_in_the_budget() {
  if (!budget_.is_overdrawn()) return;
  heap_->pages().give_back_all();
  local_heap_->pages().give_back_all();
  const auto deadline = std::chrono::steady_clock::now() + 2 * PageCache::kLongestStay;
  while (budget_.is_overdrawn() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void Job::on_heap_grown(size_t bytes, bool huge_pages) {
  constexpr size_t kLargeHeap = 8 * kMiB;
  if (inline_map_) InlineMap::resize_heap(bytes);
  make_room_in_the_budget();
  // Oversubscribed PEs take turns on a core, and copying into huge pages would only delay them.
  if (huge_pages && !info_.oversubscribed && bytes >= kLargeHeap && !huge_pages_) {
    started_huge_pages_ =
        &huge_pages_.emplace(memory_.file(), memory_.heap_offset(), memory_.heap(), info_.cpus);
  }
}

std::optional<uint64_t> Job::moves_if_idle() {
  am::Messenger* messenger = messaging_.messenger();
  const auto of_messages = messenger != nullptr ? messenger->moves_if_idle() : uint64_t{0};
  const auto of_requests = requests_.moves_if_idle();
  if (!of_messages || !of_requests) return std::nullopt;
  return *of_messages + *of_requests + counters_.handled.get() + staging_.moves();
}

void Job::finish(FinalizeWatch::Cause cause) {
  using enum FinalizeWatch::Stage;
  messaging_.stop_handler_thread();
  deadlock_detector_.enter_finalize();
  {
    const am::Messenger::Invitation to_all(nullptr);
    debug::quiet({});
    debug::enter_collective_as("finalize", teams_.world());
  }
  am::Messenger* messenger = messaging_.messenger();
  const bool may_act = requests_.busy() || requests_.owes_callbacks() ||
                       (messenger != nullptr && messenger->has_open_channels());
  finalize_watch_.announce(may_act ? kServing : kIdle, cause);

  coll::Team& all = teams_.start_finalize_team();
  debug::CallFrame::current()->awaits(all);
  am::Messenger::close_all(messenger, all, [this] { requests_.drain(); });
  requests_.finish();
  router_.flush(FlushScope::everything());  // Handlers and callbacks may have used any context.
  all.sync();
  deadlock_detector_.stop();
  messaging_.stop_flusher();
  finalize_watch_.finish();
  if (modes_) finish_modes();
  if (network_) {
    // A PMI library answers no look-up during a fence. The flush completes those that the sync has
    // begun, and the second sync needs no others.
    router_.flush(FlushScope::everything());
    all.sync();
    // Its own notifications may still be on their way, but no PE leaves before all arrive.
    network_->expect_departures();
  }
  bootstrap_.finish();
}

std::string Job::describe(const Globals& globals) const {
  const int others = router_.n_pes() - static_cast<int>(info_.node.size());
  return fmt::format(
      "{} PEs over shared memory{}, on {} CPUs{}; the heap may grow to {} bytes; global variables "
      "are {}",
      info_.node.size(),
      network_ ? fmt::format(" and {} over {}", others, backend_.describe()) : "",
      CPU_COUNT(&info_.cpus), info_.oversubscribed ? ", where they wait without spinning" : "",
      info_.heap_capacity,
      globals.file() != nullptr ? "mapped"
                                : "served by a thread, because " + globals.why_not_moved());
}

}  // namespace pgas
