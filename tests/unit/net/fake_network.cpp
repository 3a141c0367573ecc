#include "unit/net/fake_network.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace pgas::test {
namespace {

constexpr size_t kMostInFlight = 32;
constexpr unsigned kRefuseOneIn = 8;
constexpr unsigned kLoseHintOneIn = 2;
constexpr unsigned kStallOneIn = 4;

}  // namespace

bool FakeNetwork::accept(Operation operation) {
  const std::lock_guard lock(mutex_);
  if (in_flight_.size() == kMostInFlight || random_() % kRefuseOneIn == 0) {
    ++refusals_;
    return false;
  }
  if (operation.completion != nullptr) operation.completion->expect();
  users_.insert(operation.origin->pe_);
  in_flight_.push_back(std::move(operation));
  return true;
}

bool FakeNetwork::deliver_one() {
  const std::lock_guard lock(mutex_);
  if (in_flight_.empty() || random_() % kStallOneIn == 0) return false;
  auto chosen = in_flight_.begin() + static_cast<ptrdiff_t>(random_() % in_flight_.size());
  const auto oldest = std::ranges::find_if(in_flight_, [&](const Operation& other) {
    return other.origin == chosen->origin && other.target == chosen->target;
  });
  if (oldest->fences_before != chosen->fences_before) chosen = oldest;
  if (chosen->is_post) {
    chosen = std::find_if(oldest, chosen, [&](const Operation& other) {
      return other.is_post && other.origin == oldest->origin && other.target == oldest->target;
    });
  }
  if (chosen != oldest) ++overtakings_;

  chosen->perform(ports_[static_cast<size_t>(chosen->target)]->memory_);
  if (chosen->is_post) hint(*chosen);
  if (chosen->completion != nullptr) chosen->completion->complete();
  in_flight_.erase(chosen);
  return true;
}

void FakeNetwork::hint(const Operation& post) {
  const Port& target = *ports_[static_cast<size_t>(post.target)];
  if (random_() % kLoseHintOneIn == 0) {
    ++lost_hints_;
  } else {
    if (target.listener_ && post.rings) target.listener_(post.origin->pe_);
    target.waiter_.wake_word().wake();
  }
}

bool FakeNetwork::owes_quiet_to(const Port& port) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(in_flight_, [&](const Operation& operation) {
    return operation.origin == &port && !operation.is_post;
  });
}

FakeNetwork::Port::Port(FakeNetwork& network, const AddressMap& memory, Waiter& waiter)
    : network_(network),
      memory_(memory),
      pe_(static_cast<int>(network.ports_.size())),
      waiter_(waiter) {
  network.ports_.push_back(this);
}

bool FakeNetwork::Port::put(int pe, Location dest, const void* source, size_t bytes,
                            Completion* completion) {
  return network_.accept({this, pe, fences_, completion, [=](const AddressMap& target) {
                            std::memcpy(target.local(dest), source, bytes);
                          }});
}

bool FakeNetwork::Port::get(int pe, void* dest, Location source, size_t bytes,
                            Completion* completion) {
  return network_.accept({this, pe, fences_, completion, [=](const AddressMap& target) {
                            std::memcpy(dest, target.local(source), bytes);
                          }});
}

bool FakeNetwork::Port::atomic(int pe, Location target, const Atomic& operation, void* fetched,
                               Completion* completion) {
  return network_.accept({this, pe, fences_, completion, [=](const AddressMap& memory) {
                            operation.apply_to(memory.local(target), fetched);
                          }});
}

bool FakeNetwork::Port::post(int pe, Location dest, uint64_t word,
                             std::span<const std::byte> rest) {
  const auto land = [=](const AddressMap& target) {
    std::ranges::copy(rest, target.local(dest) + sizeof word);
    apply(AtomicOp::kSet, target.local(dest), word);
  };
  return network_.accept({this, pe, fences_, nullptr, land, /*is_post=*/true,
                          /*rings=*/dest.offset >= layout::kMessages.offset});
}

// Half of all sizes are refused, so that pieces are tested too.
std::unique_ptr<Exposure> FakeNetwork::Port::expose(std::span<const std::byte> memory) {
  return std::popcount(memory.size()) % 2 == 0 ? std::make_unique<Exposure>() : nullptr;
}

bool FakeNetwork::Port::get_exposed(int pe, std::span<std::byte> dest, uint64_t address,
                                    uint32_t /*key*/, Completion& completion) {
  return network_.accept({this, pe, fences_, &completion, [=](const AddressMap&) {
                            std::memcpy(dest.data(), reinterpret_cast<void*>(address), dest.size());
                          }});
}

void FakeNetwork::Port::listen(Listener listener) {
  const std::lock_guard lock(network_.mutex_);
  listener_ = std::move(listener);
}

void FakeNetwork::Port::quiet() {
  waiter_.poll_until([this] { return !network_.owes_quiet_to(*this); });
}

}  // namespace pgas::test
