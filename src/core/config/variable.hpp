// Changes to the environment that are safe while other threads read it. setenv is not safe, as it
// may free the list that those threads are walking.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace pgas {

inline std::string_view name_in(std::string_view assignment) noexcept {
  return assignment.substr(0, assignment.find('='));
}

// Empty if the variable is not set.
std::string value_of(const char* variable);

// Takes entries of the form "NAME=value". A bare name is one to unset.
void export_variables(const std::vector<std::string>& assignments);

// This process's entries "NAME=value" that start with one of the prefixes.
std::vector<std::string> variables_starting_with(std::initializer_list<std::string_view> prefixes);

// The variables that a job passes to all of its PEs.
inline std::vector<std::string> setting_variables() {
  return variables_starting_with({"SHMEM_", "SMA_", "PGAS_", "UCX_", "FI_"});
}

// Sets variables until the end of the scope, for a library that can be tuned in no other way.
class ScopedVariables {
 public:
  explicit ScopedVariables(const std::vector<std::string>& assignments);
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables();

 private:
  std::vector<std::string> undoing_;
};

}  // namespace pgas
