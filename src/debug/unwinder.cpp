#include "debug/unwinder.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

namespace pgas::debug {
namespace {

// How to get from a frame to its caller's, in words from the frame's stack pointer.
struct alignas(8) Step {
  static constexpr uint16_t kUnreliable = UINT16_MAX;

  uint16_t frame_words;  // 0 until it is known.
  uint16_t return_slot;
  uint32_t is_wanted;

  bool operator==(const Step&) const = default;
};

struct Entry {
  std::atomic<uintptr_t> address;
  std::atomic<Step> step;
};

constexpr size_t kMostProbes = 16;
constexpr size_t kMostFrames = 48;
constinit std::array<Entry, 8192> known_steps{};

// The entry that has `address`, or else a free one. Null if there is neither.
Entry* entry_for(uintptr_t address) noexcept {
  for (size_t probe = 0; probe < kMostProbes; ++probe) {
    Entry& entry = known_steps[((address * 0x9E3779B97F4A7C15 >> 40) + probe) % known_steps.size()];
    const uintptr_t found = entry.address.load(std::memory_order_relaxed);
    if (found == address || found == 0) return &entry;
  }
  return nullptr;
}

// A frame that aligns the stack, or calls alloca, shows itself by giving two different steps.
void remember(uintptr_t address, Step step) noexcept {
  Entry* entry = entry_for(address);
  uintptr_t owner = 0;
  if (entry == nullptr) return;
  if (!entry->address.compare_exchange_strong(owner, address) && owner != address) return;
  const Step before = entry->step;
  entry->step =
      before == Step{} || before == step ? step : Step{Step::kUnreliable, 0, step.is_wanted};
}

struct Frame {
  uintptr_t address;
  const uintptr_t* stack;
};

// x86-64 keeps the return address in a frame's last word. Other CPUs keep it anywhere.
[[gnu::no_sanitize("address", "thread")]] Step step_between(const Frame& frame,
                                                            const Frame& caller) {
  if (caller.stack <= frame.stack || caller.stack - frame.stack > 4096)
    return {Step::kUnreliable, 0, 0};
  const auto words = static_cast<uint16_t>(caller.stack - frame.stack);
  if (caller.stack[-1] == caller.address) return {words, static_cast<uint16_t>(words - 1), 0};
  Step step{Step::kUnreliable, 0, 0};
  for (uint16_t slot = 0, copies = 0; slot < words; ++slot) {
    if (frame.stack[slot] != caller.address) continue;
    step = ++copies == 1 ? Step{words, slot, 0} : Step{Step::kUnreliable, 0, 0};
  }
  return step;
}

uintptr_t find_slowly(bool (*wanted)(uintptr_t), uintptr_t first, const uintptr_t* from) {
  std::vector<Frame> frames;
  frames.reserve(kMostFrames);
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* list) {
        auto& so_far = *static_cast<std::vector<Frame>*>(list);
        so_far.push_back(
            {_Unwind_GetIP(context), reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context))});
        return so_far.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  for (auto frame = std::ranges::find(frames, from, &Frame::stack); frame < frames.end(); ++frame) {
    Step step =
        frame + 1 < frames.end() ? step_between(frame[0], frame[1]) : Step{Step::kUnreliable, 0, 0};
    step.is_wanted = wanted(frame->address) ? 1 : 0;
    remember(frame->address, step);
    if (frame->address == first) first = 0;
    if (step.is_wanted != 0 && first == 0) return frame->address;
  }
  return 0;
}

}  // namespace

[[gnu::noinline, gnu::no_sanitize("address", "thread")]] uintptr_t find_return_address(
    bool (*wanted)(uintptr_t), const uintptr_t first) {
  bool has_begun = first == 0;
  const auto* const start = static_cast<const uintptr_t*>(__builtin_dwarf_cfa());
  for (Frame frame{reinterpret_cast<uintptr_t>(__builtin_return_address(0)), start};;) {
    const Entry* entry = entry_for(frame.address);
    if (entry == nullptr || entry->address.load(std::memory_order_relaxed) != frame.address) break;
    const Step step = entry->step.load(std::memory_order_relaxed);
    has_begun |= frame.address == first;
    if (step.is_wanted != 0 && has_begun) return frame.address;
    if (step.frame_words == 0 || step.frame_words == Step::kUnreliable) break;
    frame = {frame.stack[step.return_slot], frame.stack + step.frame_words};
  }
  return find_slowly(wanted, first, start);
}

}  // namespace pgas::debug
