#pragma once

#include <memory>

#include "bootstrap/launcher_client.hpp"
#include "bootstrap/local/control_block.hpp"
#include "bootstrap/pmi/protocol.hpp"

namespace pgas::pmi {

// Collective. Adds what PMI lacks: values of any bytes and length, and which ranks share a host.
// If oshrun's PeWrapper has started this PE, `wrapper` is its block, and otherwise null.
std::unique_ptr<LauncherClient> make_client(std::unique_ptr<Protocol> protocol,
                                            const ControlBlock* wrapper);

// Leaves the job's failure to the PeWrapper, if there is one. PMI's own abort would kill the
// PeWrapper before it has reported, and under Slurm would lose the status.
bool abort_through(const ControlBlock* wrapper, int status) noexcept;

}  // namespace pgas::pmi
