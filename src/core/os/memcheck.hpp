// Requests to Valgrind's memcheck. Outside Valgrind each is a few instructions that do nothing.
// They are spelt out here, so that a build needs none of Valgrind's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace pgas::memcheck {

enum class Request : uintptr_t {
  kMallocLike = 0x1301,
  kFreeLike = 0x1302,
  kMakeNoAccess = 0x4D430000,
  kMakeDefined = 0x4D430002,
};

// Returns 0 if no tool answers. The rotations add up to none, and are Valgrind's mark of a request.
inline uintptr_t ask(Request request, std::span<std::byte> bytes, bool defined = false) noexcept {
  [[maybe_unused]] const std::array<uintptr_t, 6> words{static_cast<uintptr_t>(request),
                                                        reinterpret_cast<uintptr_t>(bytes.data()),
                                                        bytes.size(), 0, defined ? 1U : 0U};
  uintptr_t answer = 0;
#if defined(__x86_64__)
  asm volatile(
      "rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
      : "+d"(answer)
      : "a"(words.data())
      : "cc", "memory");
#elif defined(__aarch64__)
  asm volatile(
      "mov x3, %0; mov x4, %1; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; "
      "ror x12, x12, #61; orr x10, x10, x10; mov %0, x3"
      : "+r"(answer)
      : "r"(words.data())
      : "cc", "memory", "x3", "x4");
#endif
  return answer;
}

// Valgrind's other tools leave this request unanswered.
inline bool is_running() noexcept { return ask(Request::kMakeDefined, {}) != 0; }

}  // namespace pgas::memcheck
