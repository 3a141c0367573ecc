// Which adapters place the RDMA writes of a queue pair in order. No verb tells:
// ibv_query_qp_data_in_order covers only the bytes of one request.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/config/settings.hpp"

namespace pgas::verbs {

// As ibv_query_device reports it.
struct Model {
  uint32_t vendor;
  uint32_t part;

  bool operator==(const Model&) const = default;
};

inline constexpr uint32_t kMellanox = 0x0002c9;

// NVIDIA's manual ("Out-of-order Data Placement", in DOCA and MLNX_OFED) offers that feature from
// ConnectX-5 on. There the service level or the firmware can turn it on for a plain queue pair: see
// uct_rc_mlx5_dp_ordering_ooo_init in UCX. So only the earlier models are here.
inline constexpr std::array kModelsThatKeepOrder{
    Model{kMellanox, 0x1003},  // ConnectX-3
    Model{kMellanox, 0x1007},  // ConnectX-3 Pro
    Model{kMellanox, 0x1011},  // Connect-IB
    Model{kMellanox, 0x1012},  // Connect-IB, virtual function
    Model{kMellanox, 0x1013},  // ConnectX-4
    Model{kMellanox, 0x1014},  // ConnectX-4, virtual function
    Model{kMellanox, 0x1015},  // ConnectX-4 Lx
    Model{kMellanox, 0x1016},  // ConnectX-4 Lx, virtual function
    // Soft-RoCE drops a packet that is out of sequence: see check_psn in Linux's rxe_resp.c.
    Model{0xffffff, 0},
};

// Relaxed ordering gives up the order of writes between the adapter and memory, on any fabric.
inline bool keeps_order(Model model, const Settings& settings) noexcept {
  if (settings.verbs_relaxed_ordering == AutoSwitch::kYes) return false;
  if (settings.verbs_ordered_writes != AutoSwitch::kAuto) {
    return settings.verbs_ordered_writes == AutoSwitch::kYes;
  }
  return std::ranges::find(kModelsThatKeepOrder, model) != kModelsThatKeepOrder.end();
}

}  // namespace pgas::verbs
