#pragma once

namespace pgas::oshrun {

// While this object lives, orphans among this process's descendants become its children. The
// destructor kills and reaps all descendants, however they have detached themselves.
class Descendants {
 public:
  Descendants() { adopt_orphans(); }
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  ~Descendants() { kill_all(); }

  static void adopt_orphans();
  static void kill_all() noexcept;
};

}  // namespace pgas::oshrun
