#pragma once

namespace pgas::oshrun {

// While it lives, orphans among this process's descendants become its children. At its end all
// descendants are killed and reaped, however they have detached themselves.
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
