#include "rma/router.hpp"

#include <cstring>

namespace pgas {

void Router::attach(Transports transports) {
  transports_ = transports;
  networked_pes_ = transports.network != nullptr ? static_cast<unsigned>(n_pes_) : 0;
  posted_to_ = std::vector<std::atomic<bool>>(networked_pes_);
  batches_ = transports.network != nullptr && transports.network->batches();
}

// Has `count` operations accepted, in order, waiting out refusals.
template <class Attempt>
void Router::submit(Transport& transport, size_t count, LocalCompletion settle, Attempt attempt) {
  Completion completion;
  Completion* tracked = settle == LocalCompletion::kOnReturn ? &completion : nullptr;
  for (size_t index = 0; index < count; ++index) {
    waiter_.poll_until([&] { return attempt(transport, index, tracked); });
  }
  waiter_.poll_until([&] { return completion.done(); });
}

void Router::put(int pe, Location dest, const void* source, size_t bytes, LocalCompletion settle) {
  if (std::byte* mapped = addresses_.direct(dest, pe)) {
    return copy_once(mapped, {static_cast<const std::byte*>(source), bytes});
  }
  submit(path_to(pe), 1, settle, [&](Transport& transport, size_t, Completion* completion) {
    return transport.put(pe, dest, source, bytes, completion);
  });
}

void Router::get(int pe, void* dest, Location source, size_t bytes, LocalCompletion settle) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    std::memmove(dest, mapped, bytes);
    return complete_loads();
  }
  submit(path_to(pe), 1, settle, [&](Transport& transport, size_t, Completion* completion) {
    return transport.get(pe, dest, source, bytes, completion);
  });
}

void Router::start_put(int pe, Location dest, const void* source, size_t bytes,
                       Completion& completion) {
  if (on_this_node(pe)) return put(pe, dest, source, bytes);
  waiter_.poll_until(
      [&] { return transports_.network->put(pe, dest, source, bytes, &completion); });
}

void Router::start_get(int pe, void* dest, Location source, size_t bytes, Completion& completion) {
  if (on_this_node(pe)) return get(pe, dest, source, bytes);
  waiter_.poll_until([&] { return try_get(pe, dest, source, bytes, completion); });
}

void Router::put_strided(int pe, Location dest, const void* source, const Strides& shape) {
  const auto* from = static_cast<const std::byte*>(source);
  if (std::byte* mapped = addresses_.direct(dest, pe)) return copy_strided(mapped, from, shape);
  const auto batch_block = [&](size_t block) {
    return batch(pe, {dest + block * shape.dest_step,
                      {from + block * shape.source_step, shape.block_bytes},
                      std::nullopt});
  };
  if (batch_block(0)) {
    for (size_t block = 1; block < shape.blocks; ++block) batch_block(block);
    poll();
    return;
  }
  submit(path_to(pe), shape.blocks, LocalCompletion::kOnReturn,
         [&](Transport& transport, size_t block, Completion* completion) {
           return transport.put(pe, dest + block * shape.dest_step,
                                from + block * shape.source_step, shape.block_bytes, completion);
         });
}

void Router::get_strided(int pe, void* dest, Location source, const Strides& shape) {
  auto* to = static_cast<std::byte*>(dest);
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    copy_strided(to, mapped, shape);
    return complete_loads();
  }
  submit(path_to(pe), shape.blocks, LocalCompletion::kOnReturn,
         [&](Transport& transport, size_t block, Completion* completion) {
           return transport.get(pe, to + block * shape.dest_step,
                                source + block * shape.source_step, shape.block_bytes, completion);
         });
}

const std::byte* Router::view(int pe, Location source, size_t bytes, std::byte* spare) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) return mapped;
  get(pe, spare, source, bytes);
  return spare;
}

void Router::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                    LocalCompletion settle) {
  if (std::byte* mapped = for_our_cpu(pe, target, operation.bytes))
    return operation.apply_to(mapped, fetched);
  if (fetched == nullptr) settle = LocalCompletion::kAtQuiet;
  const bool loops_back = on_this_node(pe) && is_for_the_adapter(target, operation.bytes);
  submit(loops_back ? *transports_.network : path_to(pe), 1, settle,
         [&](Transport& transport, size_t, Completion* completion) {
           return transport.atomic(pe, target, operation, fetched, completion);
         });
  if (loops_back && settle == LocalCompletion::kAtQuiet) ++looped_back_;
}

bool Router::try_get(int pe, void* dest, Location source, size_t bytes, Completion& completion) {
  if (const std::byte* mapped = addresses_.direct(source, pe)) {
    std::memcpy(dest, mapped, bytes);
    return true;
  }
  return transports_.network->get(pe, dest, source, bytes, &completion);
}

void Router::fence_transports() {
  // The next operation on a neighbour may be a plain store, which no transport can hold back.
  if (const uint64_t sent = looped_back_; sent != looped_back_and_quieted_) {
    transports_.network->quiet();
    looped_back_and_quieted_ = sent;
  }
  transports_.network->fence();
}

void Router::quiet_network() {
  transports_.network->quiet();
  if (complete_requested_) complete_requested_();
}

// A get could overtake them. An atomic on a 4-byte word is for the target's CPU, as posts are.
void Router::flush_posts() {
  if (!has_network()) return;
  std::vector<int> targets;
  for (int pe = 0; pe < n_pes_; ++pe) {
    if (posted_to_[static_cast<size_t>(pe)].exchange(false)) targets.push_back(pe);
  }
  fence_transports();
  std::vector<uint32_t> unused(targets.size());
  submit(*transports_.network, targets.size(), LocalCompletion::kOnReturn,
         [&](Transport& network, size_t index, Completion* completion) {
           return network.atomic(targets[index], layout::kFinalizeStage + sizeof(uint64_t),
                                 Atomic::of<uint32_t>(AtomicOp::kFetch, 0), &unused[index],
                                 completion);
         });
}

bool Router::register_memory(Location start, std::span<std::byte> memory) {
  return transports_.network == nullptr || transports_.network->register_memory(start, memory);
}

void Router::unregister_memory(Location start) {
  if (transports_.network != nullptr) transports_.network->unregister_memory(start);
}

bool Router::poll() { return transports_.network != nullptr && transports_.network->poll(); }

}  // namespace pgas
