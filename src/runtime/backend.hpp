#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "core/config/settings.hpp"
#include "net/driver.hpp"

namespace pgas {

// The choice of what carries traffic between nodes, which all PEs must make alike.
class Backend {
 public:
  // With PGAS_TRANSPORT=auto a job takes the first of these that suits all its PEs, or else UCX.
  static constexpr std::array kPreferred{TransportChoice::kOfi, TransportChoice::kVerbs};

  // For each of kPreferred, a PE that could not open it.
  struct Shortfall {
    void add(const Shortfall& other) noexcept;

    std::array<std::optional<int>, kPreferred.size()> pes;
  };

  // Opens what this PE can offer, unless the job neither needs a network nor asks for one.
  Backend(const Settings& settings, int pe, bool several_nodes);

  Shortfall shortfall() const noexcept;

  // Collective. Keeps one adapter, and has it listen. `shortfall` is that of all PEs.
  void settle(const Settings& settings, Bootstrap& bootstrap, const Shortfall& shortfall);

  // These two come after settle(). The second says what was chosen, and why.
  net::Adapter& adapter() const noexcept { return *adapter_; }
  std::string describe() const;
  const std::string& reason() const noexcept { return reason_; }

 private:
  struct Offer {
    std::unique_ptr<net::Adapter> adapter;
    std::string fault;  // Why there is none.
  };

  int pe_;
  std::array<Offer, kPreferred.size()> offers_;
  std::unique_ptr<net::Adapter> adapter_;
  std::string reason_;
};

}  // namespace pgas
