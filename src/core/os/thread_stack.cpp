#include "core/os/thread_stack.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/os/limits.hpp"
#include "core/os/loaded_objects.hpp"
#include "core/os/mapping.hpp"

namespace pgas {
namespace {

// Handlers run on our threads, so within these bounds a stack is as large as `ulimit -s` says.
constexpr size_t kLeastStack = kMiB;
constexpr size_t kMostStack = 64 * kMiB;

// The C library takes thread-local variables out of each thread's stack.
size_t thread_local_bytes() {
  size_t total = 0;
  for_each_loaded_object([&](const LoadedObject& object) {
    for (const Elf64_Phdr& header : object.headers) {
      if (header.p_type == PT_TLS) total += header.p_memsz + header.p_align;
    }
  });
  return total;
}

}  // namespace

size_t thread_stack_bytes() {
  const size_t usable = std::clamp(resource_limit(RLIMIT_STACK), 2 * kLeastStack, kMostStack);
  return round_up(usable + thread_local_bytes(), page_size());
}

bool is_usable_stack_size(size_t bytes) {
  return bytes >= thread_local_bytes() + kLeastStack && can_map(bytes);
}

}  // namespace pgas
