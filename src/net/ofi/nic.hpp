// Which of a provider's NICs or IP addresses a PE uses.
#pragma once

#include <span>

#include "bootstrap/bootstrap.hpp"
#include "net/ofi/discovery.hpp"
#include "net/tcp/address_set.hpp"

namespace pgas::ofi {

// Drops the NICs that the launcher has not given to the job, and throws if that leaves none. The
// cxi provider makes its authorization key from the same variables.
void keep_granted_nics(std::vector<Info>& offers);

// The job's virtual network on Slingshot. Empty if the launcher names none.
std::string slingshot_vni();

// `hosts` has the addresses of the job's hosts.
fi_info& choose_nic(std::span<const Info> offers, const Bootstrap& bootstrap,
                    const AddressSet& hosts);

}  // namespace pgas::ofi
