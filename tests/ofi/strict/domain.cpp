// The fabric, its domains, their address vectors, and the rules of registration.
#include <cstring>
#include <string>

#include "objects.hpp"

namespace strict {
namespace {

struct Fabric : fid_fabric {
  fid_fabric* real = nullptr;
};

template <class Object, class Base>
int close_with_real(fid* handle) {
  Object* object = &object_of<Object, Base>(handle);
  const int status = object->real != nullptr ? fi_close(&object->real->fid) : 0;
  require(status == 0, "an object is closed while others still use it");
  delete object;
  return 0;
}

template <class Object, class Base>
Object* make() {
  auto* made = new Object();
  made->fid.ops = table<fi_ops>([](fi_ops& ops) { ops.close = close_with_real<Object, Base>; });
  return made;
}

int enable(Region& region) {
  const bool makes_keys = (profile().mr_mode & FI_MR_PROV_KEY) != 0;
  const int status = fi_mr_reg(
      region.domain->real, region.bytes.data(), region.bytes.size(), region.access, 0,
      makes_keys ? region.domain->next_key++ : region.requested_key, 0, &region.real, nullptr);
  if (status == 0) region.key = fi_mr_key(region.real) | (makes_keys ? kKeyMark : 0);
  return status;
}

void fill_region_ops(fi_ops& ops) {
  ops.close = [](fid* handle) {
    const Region& region = object_of<Region, fid_mr>(handle);
    if (region.is_bound) --region.domain->bound_regions;
    return close_with_real<Region, fid_mr>(handle);
  };
  ops.bind = [](fid* handle, fid* /*endpoint*/, uint64_t /*flags*/) {
    auto& region = object_of<Region, fid_mr>(handle);
    require((profile().mr_mode & FI_MR_ENDPOINT) != 0, "a region is bound with no FI_MR_ENDPOINT");
    region.is_bound = true;
    ++region.domain->bound_regions;
    return 0;
  };
  ops.control = [](fid* handle, int /*command*/, void* /*argument*/) {
    auto& region = object_of<Region, fid_mr>(handle);
    require(region.is_bound, "a region is enabled before it is bound to an endpoint");
    return enable(region);
  };
}

int register_memory(fid* domain, const void* start, size_t bytes, uint64_t access,
                    uint64_t /*offset*/, uint64_t key, uint64_t /*flags*/, fid_mr** made,
                    void* /*context*/) {
  auto* region = new Region();
  region->fid.ops = table<fi_ops>([](fi_ops& ops) { fill_region_ops(ops); });
  region->mem_desc = region;
  region->key = FI_KEY_NOTAVAIL;
  region->domain = &object_of<Domain, fid_domain>(domain);
  region->bytes = {static_cast<const std::byte*>(start), bytes};
  region->access = access;
  region->requested_key = key;
  const int status = (profile().mr_mode & FI_MR_ENDPOINT) != 0 ? 0 : enable(*region);
  require(status != -FI_ENOKEY, "two regions have one key");
  *made = region;
  return status;
}

int insert(fid_av* vector, const void* address, size_t /*count*/, fi_addr_t* peer, uint64_t flags,
           void* context) {
  auto& peers = *static_cast<Peers*>(vector);
  Name name{};
  std::memcpy(&name, address, sizeof name);
  const int added = fi_av_insert(peers.real, name.real.data(), 1, peer, flags, context);
  if (added != 1) return added;
  peers.processes.resize(std::max(peers.processes.size(), *peer + 1));
  peers.processes[*peer] = name.process;
  return 1;
}

int open_peers(fid_domain* domain, fi_av_attr* attributes, fid_av** made, void* context) {
  auto* peers = make<Peers, fid_av>();
  peers->ops = table<fi_ops_av>([](fi_ops_av& ops) { ops.insert = insert; });
  *made = peers;
  fi_av_attr as_table = *attributes;
  as_table.type = FI_AV_TABLE;
  return fi_av_open(static_cast<Domain*>(domain)->real, &as_table, &peers->real, context);
}

// Returns whether the launcher has made a service for the job on this NIC.
bool is_granted(std::string_view nic) {
  const std::string_view granted = variable("SLINGSHOT_DEVICES");
  return profile().name != "cxi" || granted.empty() || granted.find(nic) != std::string_view::npos;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** made, void* context) {
  require(std::string_view(info->fabric_attr->name) != "efa-direct",
          "over efa-direct the target of RMA must know its initiator");
  require(profile().name != "efa" || variable("FI_EFA_ENABLE_SHM_TRANSFER") == "0",
          "efa would start the shm provider, which catches signals");
  require(profile().name != "opx" || !variable("FI_OPX_UUID").empty(),
          "opx would use the UUID that all jobs share");
  if (!is_granted(info->domain_attr->name)) return -FI_EPERM;
  auto* domain = make<Domain, fid_domain>();
  domain->mr = table<fi_ops_mr>([](fi_ops_mr& ops) { ops.reg = register_memory; });
  domain->ops = table<fi_ops_domain>([](fi_ops_domain& ops) {
    ops.av_open = open_peers;
    ops.cq_open = open_queue;
    ops.endpoint = open_endpoint;
  });
  *made = domain;
  return fi_domain(static_cast<Fabric*>(fabric)->real, &real_info(), &domain->real, context);
}

}  // namespace
}  // namespace strict

extern "C" int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  using namespace strict;
  if (is_in_libfabric(__builtin_return_address(0))) return open_real_fabric(attr, fabric, context);
  auto* made = make<Fabric, fid_fabric>();
  made->ops = table<fi_ops_fabric>([](fi_ops_fabric& ops) {
    ops.domain = open_domain;
    ops.trywait = [](fid_fabric* own, fid** queues, int /*count*/) {
      return try_wait(static_cast<Fabric*>(own)->real, *queues);
    };
  });
  *fabric = made;
  return open_real_fabric(real_info().fabric_attr, &made->real, context);
}
