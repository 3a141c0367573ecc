// Where the kernel places the pages that a thread touches first.
#pragma once

#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bitset>

namespace pgas {

// That of the core on which the calling thread runs.
inline unsigned current_numa_node() noexcept {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return node;
}

// For the calling thread, unless it has inherited a policy, as from numactl. It is only a hint.
inline void prefer_numa_node(unsigned node) noexcept {
  int policy = MPOL_DEFAULT;
  syscall(SYS_get_mempolicy, &policy, nullptr, 0, nullptr, 0);
  std::bitset<1024> nodes;
  if (policy != MPOL_DEFAULT || node >= nodes.size()) return;
  nodes[node] = true;
  syscall(SYS_set_mempolicy, MPOL_PREFERRED, &nodes, nodes.size());
}

}  // namespace pgas
