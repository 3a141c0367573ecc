// Private memory with unusual protection.
#pragma once

#include <cstddef>

namespace pgas::test {

// Zeros that cost nothing until written. They end just before a page that may not be touched.
class Pages {
 public:
  explicit Pages(size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] std::byte* begin() const { return begin_; }
  [[nodiscard]] std::byte* end() const { return begin_ + bytes_; }
  void make_read_only() const;

 private:
  size_t bytes_;
  std::byte* begin_;
};

// As many containers do. It holds for all threads of this process, and cannot be undone.
void forbid_process_vm_readv();

}  // namespace pgas::test
