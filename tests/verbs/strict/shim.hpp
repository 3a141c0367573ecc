// Preloaded into a job, the strict adapter makes any RDMA device as strict as hardware may be.
// TEST_ADAPTER has its options, such as "reorder,max_qp=48,rxe1.gbps=100,rxe1.down@2". A device's
// name in front limits one to that device, and a number behind to that PE.
//
//   reorder        Writes land in any order, and the model is one that no table has.
//   max_qp=N       Each PE of the job may have its share of N queue pairs.
//   max_qp_wr=N    The longest send queue (16).
//   inline=N       The most inline data (64).
//   no_srq         There is no shared receive queue.
//   iwarp, efa     The kind of device.
//   infiniband     The link layer.
//   gbps=N         The rate: 25, 100 or 200.
//   down           The state of the port.
//   old_kernel     A fork does not copy pinned pages.
//   bad_routes=S   No route is found for S seconds.
//   bad_calls=N    The first N calls go unanswered.
//   bad_accepts=N  The first N calls are given up just as they are accepted.
//   report         Each PE prints its counts as it exits.
#pragma once

#include <dlfcn.h>
#include <infiniband/verbs.h>

#include <optional>
#include <string>

namespace strict {

inline constexpr int kLargestCompletionQueue = 24;

template <auto& Function>
auto real(const char* name) {
  return reinterpret_cast<decltype(&Function)>(dlsym(RTLD_NEXT, name));
}

// Aborts if `condition` is false.
void require(bool condition, const char* breach);

// It is 1 for an option with no value.
std::optional<int> option(const std::string& name, ibv_device* device = nullptr);
inline int largest_send_queue() { return option("max_qp_wr").value_or(16); }

// Returns the new count.
long count(const char* name, long more = 1);
void note(const char* name, long value);

}  // namespace strict

// For a test in the process.
extern "C" long strict_adapter_count(const char* name);
