// Finds the lines that start in a range of a file's bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "input_file.hpp"

namespace pgas::detail {

class LineScanner {
 public:
  static constexpr size_t kBufferBytes = size_t{1} << 20;

  // Scans the lines that start in [begin, end), and calls `before_reading` between buffers.
  LineScanner(const InputFile& file, uint64_t begin, uint64_t end, void (*before_reading)())
      : file_(file), end_(end), before_reading_(before_reading) {
    if (begin == 0) return;
    // The line that holds the byte before the range belongs to an earlier range.
    offset_ = begin - 1;
    skip();
  }

  // Returns the next line without its ending. The text is valid until the next call.
  std::optional<std::string_view> next() {
    if (!reach_next_line()) return std::nullopt;
    const bool is_first = position() == 0;
    const bool has_ending = find_ending(/*keep_text=*/true);
    std::string_view text = take_line();
    if (is_first && text.starts_with(kByteOrderMark)) [[unlikely]] {
      text.remove_prefix(kByteOrderMark.size());
      if (text.empty() && !has_ending) return std::nullopt;
    }
    return text;
  }

  // Passes over a line without holding it in memory. Returns false if there was none.
  bool skip() {
    if (!reach_next_line()) return false;
    find_ending(/*keep_text=*/false);
    take_line();
    return true;
  }

 private:
  static constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  // The last line usually ends soon after the range, so reads go only this far beyond it.
  static constexpr size_t kOverhang = size_t{16} << 10;

  uint64_t position() const noexcept { return offset_ + cursor_; }

  bool has_byte() { return position() < end_ && (cursor_ < filled_ || refill()); }

  // The LF of a CRLF is dropped only here, because it may be in the next buffer.
  bool reach_next_line() {
    if (!has_byte()) return false;
    if (!std::exchange(is_after_cr_, false) || buffer_[cursor_] != '\n') return true;
    next_lf_ = find('\n', ++cursor_);
    return has_byte();
  }

  // Returns false if the file ends first, or the range does while the text is not wanted.
  bool find_ending(bool keep_text) {
    while (std::min(next_lf_, next_cr_) == filled_) {
      if (!keep_text) cursor_ = filled_;
      if (position() >= end_ || !refill()) return false;
    }
    return true;
  }

  std::string_view take_line() noexcept {
    const size_t ending = std::min(next_lf_, next_cr_);
    const std::string_view text(buffer_.get() + cursor_, ending - cursor_);
    cursor_ = std::min(ending + 1, filled_);
    is_after_cr_ = next_cr_ < next_lf_;
    if (is_after_cr_) {
      next_cr_ = find('\r', cursor_);
    } else {
      next_lf_ = find('\n', cursor_);
    }
    return text;
  }

  size_t find(char byte, size_t from) const noexcept {
    const void* found = std::memchr(buffer_.get() + from, byte, filled_ - from);
    if (found == nullptr) return filled_;
    return static_cast<size_t>(static_cast<const char*>(found) - buffer_.get());
  }

  // Adds bytes to a buffer that holds no ending. Returns false at the end of the file.
  [[gnu::noinline]] bool refill() {
    if (is_at_end_) return false;
    make_room();
    const uint64_t from = offset_ + filled_;
    const size_t wanted =
        std::clamp<uint64_t>(end_ - std::min(from, end_), kOverhang, kBufferBytes);
    std::optional<size_t> bytes;
    while (!bytes) {
      before_reading_();
      bytes = file_.read({buffer_.get() + filled_, std::min(wanted, capacity_ - filled_)}, from);
    }
    const size_t searched = std::exchange(filled_, filled_ + *bytes);
    next_lf_ = find('\n', searched);
    next_cr_ = find('\r', searched);
    is_at_end_ = *bytes == 0;
    return !is_at_end_;
  }

  void make_room() {
    if (cursor_ != 0) {
      filled_ -= cursor_;
      std::memmove(buffer_.get(), buffer_.get() + cursor_, filled_);
      offset_ += std::exchange(cursor_, 0);
    } else if (filled_ == capacity_) {
      capacity_ *= 2;
      auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
      std::memcpy(larger.get(), buffer_.get(), filled_);
      buffer_ = std::move(larger);
    }
  }

  const InputFile& file_;
  uint64_t end_;
  void (*before_reading_)();

  size_t capacity_ = kBufferBytes;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  uint64_t offset_ = 0;  // Where in the file the buffer starts.
  size_t cursor_ = 0;
  size_t filled_ = 0;
  // Each is `filled_` if the buffer has no more. Remembering both means that no byte is searched
  // twice for the same ending, even in a file that has only one kind.
  size_t next_lf_ = 0;
  size_t next_cr_ = 0;
  bool is_after_cr_ = false;
  bool is_at_end_ = false;  // A terminal reports its end only once.
};

}  // namespace pgas::detail
