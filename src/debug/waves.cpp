#include "debug/waves.hpp"

#include <array>
#include <bit>

namespace pgas::debug {
namespace {

// What a PE's parent and children write to it.
struct Words {
  uint64_t request;
  uint64_t wave;
  std::array<uint64_t, 31> answers;  // By the lowest set bit of the child's number.
};
static_assert(sizeof(Words) == Waves::kSharedBytes);

constexpr size_t kRequest = offsetof(Words, request);
constexpr size_t kWave = offsetof(Words, wave);

size_t answer_of(int child) {
  const auto bit = static_cast<size_t>(std::countr_zero(static_cast<unsigned>(child)));
  return offsetof(Words, answers) + bit * sizeof(uint64_t);
}

uint64_t read(const Router& router, Location word) {
  return load_acquire(reinterpret_cast<const uint64_t*>(router.addresses().local(word)));
}

int parent_of(int pe) { return pe & (pe - 1); }

}  // namespace

template <class Visit>
void Waves::for_each_child(Visit visit) const {
  const int pe = router_.pe();
  for (int64_t distance = 1; (pe & distance) == 0 && pe + distance < router_.n_pes();
       distance *= 2) {
    visit(static_cast<int>(pe + distance));
  }
}

void Waves::start(bool flag) {
  wave_ = 2 * (number() + 1) + (flag ? 1 : 0);
  send_down();
}

void Waves::send_down() {
  for_each_child([&](int child) { router_.put_notify(child, words_ + kWave, wave_); });
}

void Waves::pass_on() {
  requested_ |= read(router_, words_ + kRequest) != 0;
  if (router_.pe() == 0) return;
  if (requested_ && !std::exchange(request_passed_on_, true)) {
    router_.put_notify(parent_of(router_.pe()), words_ + kRequest, 1);
  }
  if (const uint64_t wave = read(router_, words_ + kWave); std::exchange(wave_, wave) != wave)
    send_down();
}

std::optional<bool> Waves::try_answer(bool own) {
  bool complete = true;
  for_each_child([&](int child) {
    const uint64_t answer = read(router_, words_ + answer_of(child));
    complete &= answer / 2 == number();
    own &= answer % 2 != 0;
  });
  if (!complete) return std::nullopt;
  answered_ = number();
  if (const int pe = router_.pe(); pe != 0) {
    router_.put_notify(parent_of(pe), words_ + answer_of(pe), 2 * number() + (own ? 1 : 0));
  }
  return own;
}

}  // namespace pgas::debug
