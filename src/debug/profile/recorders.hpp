// PGAS_PROFILE and PGAS_TRACE. Each PE records in memory, and PE 0 writes the files at the end.
#pragma once

#include "core/config/settings.hpp"
#include "debug/mode.hpp"

namespace pgas::debug {

// Collective. Throws on PE 0 if a file cannot be written. It needs a ReportWriter.
void add_recorders(ModeList& all, const JobParts& parts, const Settings& settings);

}  // namespace pgas::debug
