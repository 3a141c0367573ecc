// How a link carries out atomics. Adapters have only 64-bit fetch-and-add and compare-and-swap.
#include <cstring>

#include "net/verbs/link.hpp"

namespace pgas::verbs {
namespace {

bool takes_a_loop(AtomicOp op) {
  return op != AtomicOp::kAdd && op != AtomicOp::kCompareSwap && op != AtomicOp::kFetch;
}

uint64_t result_on(uint64_t value, const Atomic& operation) {
  operation.apply_to(&value, nullptr);
  return value;
}

void deliver(const AtomicAttempt& attempt, const uint64_t& old) {
  if (attempt.fetched != nullptr) std::memcpy(attempt.fetched, &old, attempt.operation.bytes);
  if (attempt.completion != nullptr) attempt.completion->complete();
}

}  // namespace

bool Link::issue(AtomicAttempt& attempt) {
  const Atomic& operation = attempt.operation;
  if (operation.bytes != sizeof(uint64_t) || !station_.host.adapter_atomics)
    return ask_cpu(attempt);
  const Window* window = window_at(attempt.target);
  std::optional<Piece> piece = window != nullptr ? bounce(sizeof(uint64_t)) : std::nullopt;
  if (!piece) return false;

  if (!std::exchange(attempt.started, true)) {
    if (takes_a_loop(operation.op)) attempt.guess = last_written(attempt.target);
    ++atomics_under_way_;
  }
  if (takes_a_loop(operation.op))
    last_written(attempt.target) = result_on(attempt.guess, operation);

  ibv_send_wr request{};
  request.sg_list = &piece->buffer;
  request.num_sge = 1;
  request.wr.atomic.remote_addr = window->address_of(attempt.target);
  request.wr.atomic.rkey = window->key;
  if (operation.op == AtomicOp::kAdd) {
    request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
    request.wr.atomic.compare_add = operation.operand;
  } else {
    // A fetch swaps the guess for itself.
    const uint64_t guess =
        operation.op == AtomicOp::kCompareSwap ? operation.expected : attempt.guess;
    request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    request.wr.atomic.compare_add = guess;
    request.wr.atomic.swap = result_on(guess, operation);
  }
  piece->pending.atomic = attempt;
  sends_.post(request, std::move(piece->pending));
  return true;
}

void Link::finish_atomic(AtomicAttempt attempt, uint64_t old) {
  // If it would change nothing, it is as good as done.
  if (takes_a_loop(attempt.operation.op) && old != attempt.guess &&
      result_on(old, attempt.operation) != old) {
    attempt.guess = old;
    urgent_.emplace_back(attempt);
    return;
  }
  --atomics_under_way_;
  deliver(attempt, old);
}

bool Link::ask_cpu(const AtomicAttempt& attempt) {
  if (!send({.kind = Notice::Kind::kAtomic,
             .sender = 0,
             .atomic = {attempt.target, attempt.operation}},
            {})) {
    return false;
  }
  with_the_cpu_.push_back(attempt);
  ++atomics_under_way_;
  return true;
}

void Link::on_fetched(uint64_t value) {
  const AtomicAttempt attempt = with_the_cpu_.front();
  with_the_cpu_.pop_front();
  --atomics_under_way_;
  deliver(attempt, value);
}

}  // namespace pgas::verbs
