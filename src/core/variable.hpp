#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace pgas {

// Sets an environment variable for as long as it lives, for a library that is tuned no other way.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    setenv(name, value, 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

// One that gives way to a value of the user's.
inline ScopedVariable by_default(const char* name, const char* value) {
  const char* users = std::getenv(name);
  return {name, users != nullptr ? std::string(users).c_str() : value};
}

}  // namespace pgas
