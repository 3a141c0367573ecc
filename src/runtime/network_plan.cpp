#include "runtime/network_plan.hpp"

#include "bootstrap/allreduce.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

struct AtomicsOffer {
  net::AtomicScope scope;
  bool connects_to_all;

  void add(const AtomicsOffer& other) noexcept {
    scope = std::min(scope, other.scope);
    connects_to_all &= other.connects_to_all;
  }
};

}  // namespace

NetworkPlan NetworkPlan::agree(Bootstrap& bootstrap, const Settings& settings,
                               const net::Adapter& adapter, size_t host_pes) {
  NetworkPlan plan;
  plan.tuning.register_from = settings.register_from;
  plan.tuning.max_connections =
      settings.max_connections
          ? static_cast<size_t>(*settings.max_connections)
          : net::ConnectionBudget::share_of(adapter.capabilities().max_connections,
                                            host_pes * static_cast<size_t>(settings.workers));
  if (settings.atomics != AtomicsChoice::kNic) return plan;

  const AtomicsOffer own{
      adapter.atomic_scope(),
      net::ConnectionBudget::covers_all(bootstrap.n_pes(), plan.tuning.max_connections)};
  const AtomicsOffer all = bootstrap_allreduce(bootstrap, own, Key::kAtomics);
  if (all.scope == net::AtomicScope::kNoAtomics) {
    throw Error("PGAS_ATOMICS is nic, which needs atomics in every PE's adapter; use auto or cpu");
  }
  if (all.connects_to_all) {
    plan.atomics = all.scope;
  } else if (bootstrap.pe() == 0) {
    report(0,
           "PGAS_ATOMICS=nic needs a connection to every PE, and the job has too many PEs for "
           "that; the CPUs will perform all atomics");
  }
  return plan;
}

}  // namespace pgas
