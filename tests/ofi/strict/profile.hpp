// A shim for LD_PRELOAD that shows libfabric's tcp provider as the provider that STRICT_FABRIC
// names. It demands all that this provider's manual demands, and promises no more. If the driver
// breaks a rule, the shim ends the process.
//
// STRICT_FABRIC_QUIRK can add one of these:
//   silent_descriptor      the wait descriptor never shows traffic
//   no_delivery_complete   no completion says that a write is visible
//   stranger               junk with no secret goes ahead of each injected message
#pragma once

#include <fmt/core.h>
#include <rdma/fabric.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace strict {

struct Profile {
  std::string_view name;
  std::array<const char*, 2> nics;
  uint32_t address_format;
  int mr_mode;
  uint64_t mode;
  size_t inject_size;
  bool has_wait_descriptor;
  bool has_native_atomics;
  bool keeps_order;
};

// Small, so that tests exceed it.
inline constexpr size_t kMaxTransfer = size_t{1} << 20;

const Profile& profile();
bool has_quirk(std::string_view quirk);
std::string_view variable(const char* name);

// The offer of the tcp provider, which lies underneath.
fi_info& real_info();
int open_real_fabric(fi_fabric_attr* attributes, fid_fabric** fabric, void* context);

// A provider that lies on top of another makes the same calls as the driver.
bool is_in_libfabric(const void* caller);

template <class... Args>
void require(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (holds) return;
  fmt::print(stderr, "strict fabric: {}\n", fmt::format(otherwise, std::forward<Args>(args)...));
  std::abort();
}

}  // namespace strict
