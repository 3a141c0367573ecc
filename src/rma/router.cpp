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
  waiter_.add(*network);
}

void Router::open(Context& context) const {
  if (network_ != nullptr) context.flows = &network_->add_flow_set();
}

// Every wait polls the first worker. Only its own contexts' waits poll any other.
template <class Ready>
void Router::await(const Context& context, Ready ready) {
  net::Worker& worker = context.flows->worker;
  if (&worker == &network_->first_worker()) return waiter_.poll_until(ready);
  waiter_.poll_until([&] { return ready() || (worker.poll() && ready()); });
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
  start(context, pe, command);
  await(context, [&] { return request.done(); });
}

// Returns false, having done nothing, if the update would gain nothing from waiting for others.
bool Router::try_pack(Context& context, int pe, const net::Update& update) {
  if (update.bytes.size() > net::Update::kMostBytes || !network_->packs()) return false;
  await(context, [&] { return context.flows->worker.pack(*context.flows, pe, update); });
  return true;
}

void Router::send_packs(const Context& context) {
  if (context.flows != nullptr) context.flows->worker.send_packs();
}

void Router::put(Target target, Location dest, const void* source, size_t bytes,
                 LocalCompletion when) {
  const std::span from = span_of(source, bytes);
  if (std::byte* mapped = addresses_.direct(dest, target.pe)) return copy_once(mapped, from);
  if (on_this_node(target.pe)) return proxy_->put(target.pe, dest, from);
  Context& context = context_of(target);
  if (context.packs.load(std::memory_order_relaxed) && try_pack(context, target.pe, {dest, from})) {
    return;
  }
  run(context, target.pe, {.kind = Kind::kPut, .remote = dest, .local = from}, when);
}

void Router::get(Target target, void* dest, Location source, size_t bytes, LocalCompletion when) {
  if (const std::byte* mapped = addresses_.direct(source, target.pe)) {
    std::memmove(dest, mapped, bytes);
    return complete_loads();
  }
  const std::span to = span_of(dest, bytes);
  if (on_this_node(target.pe)) return proxy_->get(target.pe, to, source);
  run(context_of(target), target.pe, {.kind = Kind::kGet, .remote = source, .local = to}, when);
}

void Router::put(Target target, Location dest, const std::byte* source, const Section& section,
                 Request* request) {
  const int pe = target.pe;
  const size_t bytes = section.block_bytes();
  if (std::byte* mapped = addresses_.direct(dest, pe)) return section.copy(mapped, source);
  if (on_this_node(pe)) {
    return section.for_each_block([&](size_t to, size_t from) {
      proxy_->put(pe, dest + to, {source + from, bytes});
    });
  }
  Context& context = context_of(target);
  Request own(0);
  section.for_each_block([&](size_t to, size_t from) {
    const std::span block = span_of(source + from, bytes);
    if (!section.is_one_block() && try_pack(context, pe, {dest + to, block})) return;
    start(context, pe, {Kind::kPut, false, dest + to, block, request != nullptr ? request : &own});
  });
  if (request != nullptr) return context.flows->worker.flush(*context.flows, {&pe, 1}, *request);
  send_packs(context);
  await(context, [&] { return own.done(); });
}

void Router::get(Target target, std::byte* dest, Location source, const Section& section,
                 Request* request) {
  const int pe = target.pe;
  const size_t bytes = section.block_bytes();
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    section.copy(dest, mapped);
    return complete_loads();
  }
  if (on_this_node(pe)) {
    return section.for_each_block([&](size_t to, size_t from) {
      proxy_->get(pe, {dest + to, bytes}, source + from);
    });
  }
  Context& context = context_of(target);
  Request own(0);
  section.for_each_block([&](size_t to, size_t from) {
    start(context, pe,
          {.kind = Kind::kGet,
           .awaited = request == nullptr,
           .remote = source + from,
           .local = {dest + to, bytes},
           .request = request != nullptr ? request : &own});
  });
  await(context, [&] { return own.done(); });
}

const std::byte* Router::view(int pe, Location source, size_t bytes, std::byte* spare) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) return mapped;
  get(pe, spare, source, bytes);
  return spare;
}

void Router::atomic(Target target, Location word, const Atomic& operation, void* fetched,
                    LocalCompletion when) {
  Context& context = context_of(target);
  if (context.packs.load(std::memory_order_relaxed) && fetched == nullptr &&
      !on_this_node(target.pe)) {
    const auto narrow = static_cast<uint32_t>(operation.operand);
    const std::span operand =
        operation.bytes == sizeof narrow ? bytes_of(narrow) : bytes_of(operation.operand);
    if (try_pack(context, target.pe, {word, operand, operation.op})) return;
  }
  unpacked_atomic(target, word, operation, fetched, when);
}

void Router::unpacked_atomic(Target target, Location word, const Atomic& operation, void* fetched,
                             LocalCompletion when) {
  if (std::byte* mapped = for_our_cpu(target.pe, word, operation.bytes)) {
    return operation.apply_to(mapped, fetched);
  }
  const bool is_neighbour = on_this_node(target.pe);
  if (is_neighbour && !is_for_the_adapter(word, operation.bytes)) {
    return proxy_->atomic(target.pe, word, operation, fetched);
  }
  if (fetched == nullptr) when = kAtQuiet;
  Context& context = context_of(target);
  run(context, target.pe,
      {.kind = Kind::kAtomic,
       .remote = word,
       .local = span_of(fetched, fetched != nullptr ? operation.bytes : 0),
       .atomic = operation},
      when);
  if (is_neighbour && when == kAtQuiet) ++context.looped_back;
}

void Router::put_signal(Target target, Location dest, std::span<const std::byte> source,
                        LocalCompletion when, Location word, const Atomic& operation) {
  if (!source.empty()) {
    put(target, dest, source.data(), source.size(), when);
    fence(context_of(target));
  }
  unpacked_atomic(target, word, operation, nullptr, kAtQuiet);
  wake(target.pe);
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

void Router::fence_network(Context& context) {
  // The next operation on a neighbour may be a plain store, which the engine cannot hold back.
  if (const uint64_t sent = context.looped_back; sent != context.looped_back_and_flushed) {
    flush_network({&context});
    context.looped_back_and_flushed = sent;
  }
  context.flows->worker.fence(*context.flows);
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

void Router::unregister_memory(Location start) {
  if (network_ != nullptr) network_->unregister_memory(start);
}

}  // namespace pgas
