// The shim's objects. The driver sees their first base, and the tcp provider has the `real` ones.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <sys/types.h>

#include <atomic>
#include <span>
#include <vector>

#include "profile.hpp"

namespace strict {

// The shim's keys have this in their upper half, unless the driver chooses them.
inline constexpr uint64_t kKeyMark = 0xC0DE'0000'0000'0000;

struct Name {
  std::array<std::byte, 16> real;
  pid_t process;
};

struct Domain : fid_domain {
  fid_domain* real = nullptr;
  std::atomic<uint32_t> next_key = 0;
  std::atomic<int> bound_regions = 0;
};

struct Region : fid_mr {
  Domain* domain = nullptr;
  std::span<const std::byte> bytes;
  uint64_t access = 0;
  uint64_t requested_key = 0;
  bool is_bound = false;
  fid_mr* real = nullptr;  // Null until it is enabled.
};

struct Peers : fid_av {
  fid_av* real = nullptr;
  std::vector<pid_t> processes;  // By fi_addr_t.
};

// Takes what fi_close() and its like are given.
template <class Object, class Base>
Object& object_of(fid* handle) {
  return *static_cast<Object*>(reinterpret_cast<Base*>(handle));
}

// A table of calls with only those that `fill` sets.
template <class Table>
Table* table(auto fill) {
  static Table only = [&] {
    Table made{};
    made.size = sizeof made;
    fill(made);
    return made;
  }();
  return &only;
}

// In endpoint.cpp.
int open_queue(fid_domain* domain, fi_cq_attr* attributes, fid_cq** made, void* context);
int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** made, void* context);
int try_wait(fid_fabric* real_fabric, fid* queue);

}  // namespace strict
