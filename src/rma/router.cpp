#include "rma/router.hpp"

#include <cstring>

namespace pgas {
namespace {

using enum LocalCompletion;
using Kind = net::Command::Kind;

std::span<std::byte> span_of(const void* start, size_t bytes) {
  return {static_cast<std::byte*>(const_cast<void*>(start)), bytes};
}

// What it means to the program if memory cannot be registered.
const char* consequence_for(Segment segment) {
  if (segment == Segment::kRegistered) return "a buffer cannot be registered";
  return segment == Segment::kLocal ? "the local heap cannot grow"
                                    : "the symmetric heap cannot grow";
}

}  // namespace

void Router::attach(shm::ProxyClient* proxy, net::Engine* network) {
  proxy_ = proxy;
  network_ = network;
  if (network == nullptr) return;
  default_context_.flows = &network->first_worker().add_flow_set();
  library_context_.flows = &network->first_worker().add_flow_set();
  dense_context_.flows = &network->first_worker().add_flow_set(net::FlowSet::Pattern::kDense);
  waiter_.add(*network);
  waiter_.set_deputy(network);
}

void Router::open(Context& context) const {
  if (network_ != nullptr) context.flows = &network_->add_flow_set();
}

// Waits only for room.
void Router::start(Context& context, int pe, const net::Command& command) {
  net::FlowSet& flows = *context.flows;
  await(context, [&] {
    return command.kind == Kind::kAtomic ? flows.worker.submit(flows, pe, command)
                                         : network_->transfer(flows, pe, command);
  });
}

void Router::run(Context& context, int pe, net::Command command, LocalCompletion when) {
  if (when == kAtQuiet) return start(context, pe, command);
  Request request(0);
  command.request = &request;
  command.awaited = command.kind != Kind::kPut;
  // A short put is over with no poll. For all else, what comes in meanwhile is this thread's to
  // serve.
  const bool polls = command.awaited || command.local.size() > net::Tuning().bulk_from;
  net::Worker& worker = context.flows->worker;
  if (polls) worker.wait_begins();
  start(context, pe, command);
  if (polls) worker.poll();
  await(context, [&] { return request.done(); });
  if (polls) worker.wait_ends();
}

void Router::begin_session(const Context& context) {
  if (context.flows != nullptr) context.flows->worker.begin_session(*context.flows);
}

void Router::end_session(const Context& context) {
  if (context.flows != nullptr) context.flows->worker.end_session(*context.flows);
}

void Router::put(Target target, Location dest, const void* source, size_t bytes,
                 LocalCompletion when) {
  const std::span from = span_of(source, bytes);
  if (std::byte* mapped = addresses_.direct(dest, target.pe)) return copy_once(mapped, from);
  if (on_this_node(target.pe)) return proxy_->put(target.pe, dest, from);
  Context& context = context_of(target);
  const net::PutRecord record{dest, from};
  if (try_pack(context, target.pe, record)) return;
  run(context, target.pe,
      {.kind = Kind::kPut,
       .remote = dest,
       .local = from,
       .is_small = context.flows->worker.can_pack(record)},
      when);
}

void Router::get(Target target, void* dest, Location source, size_t bytes, LocalCompletion when) {
  if (const std::byte* mapped = addresses_.direct(source, target.pe)) {
    std::memmove(dest, mapped, bytes);
    return complete_loads();
  }
  const std::span to = span_of(dest, bytes);
  if (on_this_node(target.pe)) return proxy_->get(target.pe, to, source);
  Context& context = context_of(target);
  const net::GetRecord record{source, to};
  const bool is_small = when == kAtQuiet && context.flows->worker.can_pack(record);
  if (is_small && try_pack(context, target.pe, record)) return;
  run(context, target.pe, {.kind = Kind::kGet, .remote = source, .local = to, .is_small = is_small},
      when);
}

const std::byte* Router::view(int pe, Location source, size_t bytes, std::byte* spare) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) return mapped;
  get(pe, spare, source, bytes);
  return spare;
}

// Performs the operation, and returns true, unless it has to go through the network.
bool Router::try_on_node(int pe, Location word, const Atomic& operation, void* fetched) {
  if (std::byte* mapped = for_our_cpu(pe, word, operation)) {
    operation.apply_to(mapped, fetched);
    return true;
  }
  if (!on_this_node(pe) || is_for_the_adapter(word, operation)) return false;
  proxy_->atomic(pe, word, operation, fetched);
  return true;
}

// For one that is not waited for, and that no pack has taken.
void Router::start_atomic(Context& context, int pe, const net::Command& atomic) {
  net::Worker& worker = context.flows->worker;
  if (worker.can_pack(net::AtomicRecord{atomic.remote, atomic.atomic}) || atomic.is_signal) {
    start(context, pe, atomic);
  } else {
    await(context, [&] { return worker.chain(*context.flows, pe, atomic); });
  }
  if (on_this_node(pe)) ++context.looped_back;
}

void Router::atomic(Target target, Location word, const Atomic& operation, void* fetched,
                    LocalCompletion when) {
  if (try_on_node(target.pe, word, operation, fetched)) return;
  Context& context = context_of(target);
  const bool waits = fetched != nullptr && when == kOnReturn;
  const net::Command command{.kind = Kind::kAtomic,
                             .remote = word,
                             .local = span_of(fetched, fetched != nullptr ? operation.bytes : 0),
                             .atomic = operation,
                             .is_small = !waits};
  if (waits) return run(context, target.pe, command, when);
  if (try_pack(context, target.pe, net::AtomicRecord{word, operation, fetched})) return;
  start_atomic(context, target.pe, command);
}

void Router::put_signal(Target target, Location dest, std::span<const std::byte> source,
                        LocalCompletion when, Location word, const Atomic& operation) {
  const int pe = target.pe;
  Context& context = context_of(target);
  net::Command signal{.kind = Kind::kAtomic,
                      .remote = word,
                      .atomic = operation,
                      .is_signal = true,
                      .follows_puts = !source.empty()};
  if (on_this_node(pe)) {
    if (!source.empty()) put(target, dest, source.data(), source.size());
    std::atomic_thread_fence(std::memory_order_release);
    return try_on_node(pe, word, operation, nullptr) ? wake(pe) : start_atomic(context, pe, signal);
  }
  const net::SignalRecord record{{dest, source}, {word, operation}};
  if (try_pack(context, pe, record, {.always = !source.empty()})) return;

  Request sent(0);
  signal.is_small = context.flows->worker.can_pack(record);
  if (!source.empty()) {
    start(context, pe,
          {Kind::kPut, false, dest, span_of(source.data(), source.size()),
           when == kOnReturn ? &sent : nullptr});
  }
  start_atomic(context, pe, signal);
  await(context, [&] { return sent.done(); });
}

// A word of 32 bits is always for its target's CPU.
void Router::atomic_add_unflushed(int pe, Location word, uint32_t amount) {
  const Atomic addition = Atomic::of(AtomicOp::kAdd, amount);
  if (on_this_node(pe)) return put_signal(pe, word, {}, kAtQuiet, word, addition);
  start(default_context_, pe,
        {.kind = Kind::kAtomic, .awaited = true, .remote = word, .atomic = addition});
}

bool Router::try_get(int pe, std::span<std::byte> dest, Location source, Request& request) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    std::memcpy(dest.data(), mapped, dest.size());
    return true;
  }
  return network_->transfer(*library_context_.flows, pe,
                            {Kind::kGet, true, source, dest, &request});
}

bool Router::try_get(int pe, std::span<std::byte> dest, net::RemoteAddress exposed,
                     Request& request) {
  return network_->transfer(*library_context_.flows, pe,
                            {.kind = Kind::kGet,
                             .awaited = true,
                             .local = dest,
                             .request = &request,
                             .exposed = exposed});
}

size_t Router::try_put_counted(int pe, Location dest, std::span<const std::byte> source,
                               Location counter, Request& request) {
  net::FlowSet& flows = *library_context_.flows;
  net::Command put{Kind::kPut, false, dest, span_of(source.data(), source.size()), &request};
  if (!network_->has_rdma()) {
    put.counter_at = counter.offset;
    return network_->transfer(flows, pe, put) ? source.size() : 0;
  }
  // A write counts nothing, so a message follows each chunk.
  constexpr size_t kChunkBytes = 256 * kKiB;
  put.local = put.local.first(std::min(source.size(), kChunkBytes));
  if (!network_->transfer(flows, pe, put)) return 0;
  const Atomic addition = Atomic::of(AtomicOp::kAdd, static_cast<uint32_t>(put.local.size()));
  flows.worker.submit(
      flows, pe,
      {.kind = Kind::kAtomic, .remote = counter, .atomic = addition, .follows_puts = true},
      net::Worker::IfFull::kAccept);
  return put.local.size();
}

void Router::fence_network(Context& context) {
  // The next operation on a neighbour may be a plain store, which the engine cannot hold back.
  if (const uint64_t sent = context.looped_back; sent != context.looped_back_and_flushed) {
    flush_network({&context});
    context.looped_back_and_flushed = sent;
  }
  if (context.flows->worker.fence(*context.flows)) flush_network({&context});
}

void Router::flush_network(const FlushScope& scope) {
  Request request(0);
  if (scope.context == nullptr) {
    network_->flush_everything(request);
    return waiter_.poll_until(
        [&] { return request.done() || (network_->poll_all() && request.done()); });
  }
  scope.context->flows->worker.flush(*scope.context->flows, scope.pes, request);
  await(*scope.context, [&] { return request.done(); });
}

bool Router::register_memory(Location start, std::span<std::byte> memory) {
  try {
    if (network_ != nullptr) network_->register_memory(start, memory);
    return true;
  } catch (const Error& refusal) {
    report(pe_, fmt::format("{}: {}", consequence_for(start.segment), refusal.what()));
    return false;
  }
}

bool Router::shrink_region(Location start, std::span<const Interval> parts) {
  Request recalled(0);
  net::LocalRegions::Pointer old;
  try {
    old = network_->shrink_region(start, parts, recalled);
  } catch (const Error&) {
    return false;
  }
  // The caller may hold a heap's lock, so this wait must run none of the program's other tasks.
  Waiter plain(waiter_.wake_word(), waiter_.oversubscribed());
  plain.add(*network_);
  plain.poll_until([&] { return recalled.done() || (network_->poll_all() && recalled.done()); });
  return true;
}

void Router::unregister_memory(Location start) {
  if (network_ != nullptr) network_->unregister_memory(start);
}

}  // namespace pgas
