// Lets the debugging modes finish when a job ends by a global exit. A job's modes finish once:
// either that way, or in finalize.
#pragma once

#include "debug/profile/report_writer.hpp"

namespace pgas::early_finish {

// These two surround the start of a job that has modes. `writer` is null if it has no reports.
void expect_modes() noexcept;
void admit_modes(debug::ReportWriter* writer) noexcept;

// For finalize. Returns false if a global exit has come first, and the job must stay as it is.
bool call_off() noexcept;

// The two steps of a global exit, which the PE that calls it announces in between. Several threads
// may take them. One does the work, and the others wait for it, for some seconds at most.
void tell_modes() noexcept;
void write_reports() noexcept;

// Whether tell_modes() is at work, or has been.
bool is_telling_modes() noexcept;
bool has_begun() noexcept;

}  // namespace pgas::early_finish
