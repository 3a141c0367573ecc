#pragma once

#include <memory>

#include "bootstrap/bootstrap.hpp"
#include "bootstrap/local/control_block.hpp"

namespace pgas {

// Finds out what started this process, and joins it. With no launcher the job is this process.
std::unique_ptr<Bootstrap> join_launcher(Bootstrap::ExitHandler on_exit_reason);

// The functions below may be called only after join_launcher().

// These do nothing unless oshrun has started this PE.
void tell_oshrun(ControlBlock::Exit exit) noexcept;
void tell_oshrun(ControlBlock::Stage stage) noexcept;
// A waiting thread calls this. If oshrun has asked where the PE waits, it gets the answer.
void answer_state_query(WaitState (*find_out)());

// Whether no MPI in this process could have joined the same launcher. False under PMIx or PMI.
bool launcher_is_ours_alone() noexcept;

// Under Yama only a process's ancestors may read its memory. This admits all processes that the
// launcher has started on this host.
void let_neighbours_read_this_process();

}  // namespace pgas
