// Detects launchers that we cannot join, whose N tasks must not silently run as N jobs of one PE.
#pragma once

#include <string>
#include <string_view>

#include "core/os/ancestors.hpp"

namespace pgas {

// Whether PMI's variables are those of the shell of `srun --pty`, which stands for the whole step.
bool is_shell_of_srun();

// Whether PMIx or one of those launchers sets the variable `name` for its tasks.
bool is_launcher_variable(std::string_view name);

// The launchers' variables that are set in this process, as one string. Empty if there are none.
std::string launcher_marks();

// Throws if a launcher's variables show that this process is one of several tasks.
void refuse_to_be_one_of_several_tasks();

// Throws if `parent` is a launcher's daemon. Call it only if no launcher's variable is set.
void refuse_to_be_task_of(const Ancestor& parent);

}  // namespace pgas
