// Launchers that offer no PMIx. Their tasks must not quietly become as many jobs of one PE.
#pragma once

#include <string>
#include <string_view>

#include "core/os/ancestors.hpp"

namespace pgas {

// Whether PMIx or one of those launchers sets that variable for its tasks.
bool is_launcher_variable(std::string_view name);

// Their values in this process, in one text. It is empty if no launcher has left any.
std::string launcher_marks();

// Throws if the variables make this process one of several tasks.
void refuse_to_be_one_of_several_tasks();

// Throws if `parent` is a launcher's daemon, for a process that has none of the variables.
void refuse_to_be_task_of(const Ancestor& parent);

}  // namespace pgas
