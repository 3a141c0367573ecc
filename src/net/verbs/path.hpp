#pragma once

#include <endian.h>

#include <optional>

#include "net/verbs/handles.hpp"

namespace pgas::verbs {

// The route to a host's port, kept so that other connections to it need no query of their own.
class Path {
 public:
  // On RoCE the flow label picks a way through the switches. With none, each queue pair gets its
  // own.
  Path(const ibv_sa_path_rec& found, std::optional<int> service_level,
       bool is_infiniband) noexcept {
    constexpr int kExactly = 2 << 6;
    data_.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL;
    ibv_path_record& path = data_.path;
    path.dgid = found.dgid;
    path.sgid = found.sgid;
    path.dlid = found.dlid;
    path.slid = found.slid;
    const uint32_t flow_label = is_infiniband ? be32toh(found.flow_label) : 0;
    path.flowlabel_hoplimit = htobe32(flow_label << 8 | found.hop_limit);
    path.tclass = found.traffic_class;
    path.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1;
    path.pkey = found.pkey;
    path.qosclass_sl = htobe16(static_cast<uint16_t>(service_level.value_or(found.sl)));
    path.mtu = static_cast<uint8_t>(kExactly | found.mtu);
    path.rate = static_cast<uint8_t>(kExactly | found.rate);
    path.packetlifetime = static_cast<uint8_t>(kExactly | found.packet_life_time);
  }

  // As rdma_resolve_route, down to the event that follows.
  int give_to(rdma_cm_id* id) noexcept {
    return rdma_set_option(id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &data_, sizeof data_);
  }

 private:
  ibv_path_data data_{};
};

}  // namespace pgas::verbs
