#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/config/settings.hpp"
#include "net/driver.hpp"

namespace pgas {

// The choice of what carries traffic between nodes, which all PEs must make alike.
class Backend {
 public:
  // Opens this PE's first choice, unless the job neither needs a network nor asks for one.
  Backend(const Settings& settings, int pe, bool several_nodes);

  // Whether PGAS_TRANSPORT is auto, and this PE could not open verbs.
  bool lacks_verbs() const noexcept { return !verbs_fault_.empty(); }

  // Collective. Falls back to UCX if some PE lacks verbs, and has the adapter listen.
  void settle(const Settings& settings, Bootstrap& bootstrap,
              std::optional<int> pe_that_lacks_verbs);

  // Null if the job uses no network.
  net::Adapter* adapter() const noexcept { return adapter_.get(); }

  // What was chosen, and why.
  std::string describe() const;

 private:
  int pe_;
  std::unique_ptr<net::Adapter> adapter_;
  std::string verbs_fault_;
  std::string reason_;
};

}  // namespace pgas
