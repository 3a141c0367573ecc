// Has the members of a team read text files in parallel, by lines.
#pragma once

#include <cctype>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "error.hpp"
#include "input_file.hpp"
#include "input_share.hpp"
#include "lifetime.hpp"
#include "line_scanner.hpp"
#include "runtime.hpp"
#include "statement.hpp"
#include "team.hpp"

namespace pgas {
namespace detail {

// Reads one piece of a file, and knows the number of the line that it has reached.
class PieceReader {
 public:
  explicit PieceReader(const FilePiece& piece) : file_(piece.path, piece.size), piece_(piece) {}

  template <class Function>
  void visit_lines(Function& function);

  const std::filesystem::path& path() const noexcept { return file_.path(); }

  uint64_t lines_before() {
    if (!lines_before_) [[unlikely]]
      lines_before_ = count_lines_before();
    return *lines_before_;
  }

 private:
  // It makes no progress, as the caller of line::number() does not expect functions to run.
  [[gnu::noinline]] uint64_t count_lines_before() const {
    LineScanner scanner(file_, 0, piece_.begin, [] {});
    uint64_t count = 0;
    while (scanner.skip()) ++count;
    return count;
  }

  InputFile file_;
  const FilePiece& piece_;
  std::optional<uint64_t> lines_before_;
};

// A path is itself a range of paths, but stands for one file.
template <class Paths>
concept PathList =
    !std::convertible_to<const Paths&, std::filesystem::path> && requires(const Paths& paths) {
  std::filesystem::path(*std::begin(paths));
};

}  // namespace detail

/// A line of a text file, as for_each_line() passes it to its function.
///
/// The line and its text are valid only during that call of the function.
/// @ingroup cxx
class line {
 public:
  /// The line's bytes, without its ending.
  std::string_view text;

  /// Returns the text, so that a function may take a `std::string_view` instead of a line.
  operator std::string_view() const noexcept { return text; }

  /// Returns the file's path, as it was passed to for_each_line().
  const std::filesystem::path& file() const noexcept { return reader_->path(); }

  /// Returns the line's number within its file, from 1.
  ///
  /// If this PE's share starts inside the file, the first call reads the file up to there.
  uint64_t number() const { return reader_->lines_before() + number_in_piece_; }

  /// Ends the job with status 1, and a message such as `edges.txt:17: '3 x' is not an edge`.
  /// @param complaint The words that follow the quoted text.
  [[noreturn]] void refuse(std::string_view complaint) const { refuse(text, complaint); }

  /// Ends the job likewise, but quotes only a part of the line.
  /// @param part The text to quote. Its first 40 bytes are shown, with `?` for unprintable ones.
  /// @param complaint The words that follow the quoted text.
  [[noreturn]] void refuse(std::string_view part, std::string_view complaint) const {
    constexpr size_t kLongest = 40;
    std::string shown(part.substr(0, kLongest));
    for (char& byte : shown) {
      if (std::isprint(static_cast<unsigned char>(byte)) == 0) byte = '?';
    }
    if (part.size() > kLongest) shown += "...";
    detail::fail(detail::kForEachLine, file().native() + ":" + std::to_string(number()) + ": '" +
                                           shown + "' " + std::string(complaint));
  }

 private:
  friend class detail::PieceReader;

  line(std::string_view bytes, detail::PieceReader& reader, uint64_t number_in_piece) noexcept
      : text(bytes), reader_(&reader), number_in_piece_(number_in_piece) {}

  detail::PieceReader* reader_;
  uint64_t number_in_piece_;
};

namespace detail {

template <class Function>
void PieceReader::visit_lines(Function& function) {
  LineScanner scanner(file_, piece_.begin, piece_.end, pgas::progress);
  uint64_t count = 0;
  while (const std::optional<std::string_view> text = scanner.next()) {
    const line current(*text, *this, ++count);
    function(current);
  }
}

// Waits for all members at the end of a scope, as the destructor of a collective object does.
class ClosingBarrier {
 public:
  explicit ClosingBarrier(const team& members) noexcept : members_(members) {}
  ClosingBarrier(const ClosingBarrier&) = delete;
  ClosingBarrier& operator=(const ClosingBarrier&) = delete;
  ~ClosingBarrier() {
    if (!lifetime_.ends_in_order()) return;
    const Statement statement(kForEachLine);
    members_.barrier();
  }

 private:
  const team& members_;
  Lifetime lifetime_;
};

template <class Function>
void read_lines(std::span<const std::filesystem::path> paths, Function& function,
                const team& members) {
  static_assert(std::invocable<Function&, const line&>,
                "pgas: the function of for_each_line must take a const pgas::line&");
  const std::vector<FilePiece> share = find_share(paths, members);
  const ClosingBarrier barrier(members);
  for (const FilePiece& piece : share) PieceReader(piece).visit_lines(function);
}

}  // namespace detail

/// Reads a text file in parallel, and calls `function` for each line on exactly one member.
///
/// It is collective, and returns once all members have finished. The file's bytes are cut into
/// equal shares in the order of the ranks, and a line belongs to the share in which it starts. Each
/// member sees its lines in order, so the members' lines, taken by rank, are the file's lines in
/// order. Input that cannot be cut, such as a pipe, `/dev/stdin` or a file in `/proc`, is read by
/// rank 0.
///
/// A line ends in LF, CRLF or CR, or at the end of the file. Blank lines are passed on, and a UTF-8
/// byte order mark at the start of the file is dropped. The job ends with a message if the members
/// pass different paths, if one of them finds the file missing or of another size than rank 0 did,
/// or if the file shrinks.
///
/// @code{.cpp}
/// int fields = 0;
/// pgas::for_each_line("/proc/meminfo", [&](const pgas::line& line) {
///   if (line.text.find(':') == std::string_view::npos) line.refuse("has no colon");
///   ++fields;
/// });
/// assert(pgas::team::world().reduce(fields) > 0);
/// @endcode
/// @param path The file, which is the same on all members.
/// @param function Takes a `const line&`. It may post and wait, but may not make collective calls.
///   Functions from other PEs run between its calls, and its own posts may be unfinished until
///   quiesce(). An exception that leaves it puts this PE out of step, like one that destroys a
///   collective object: the PE's next wait ends the job.
/// @param members The PEs that read.
/// @throws std::system_error On all members and before any line is visited, if rank 0 finds that
///   the file is missing, unreadable or a directory.
/// @ingroup cxx
template <class Function>
void for_each_line(const std::filesystem::path& path, Function&& function,
                   const team& members = team::world()) {
  detail::read_lines({&path, 1}, function, members);
}

/// Reads several files in parallel, as one run of bytes in which no line spans two files.
///
/// The members' lines, taken by rank, are the files' lines in order. The exception is input that
/// cannot be cut: rank 0 reads it, so its lines come before all lines of the other members, even
/// those from earlier files. The rest is as for a single file.
/// @param paths A container, such as a `std::vector`, of paths or strings.
/// @param function As for a single file.
/// @param members The PEs that read.
/// @ingroup cxx
template <detail::PathList Paths, class Function>
void for_each_line(const Paths& paths, Function&& function, const team& members = team::world()) {
  const std::vector<std::filesystem::path> list(std::begin(paths), std::end(paths));
  detail::read_lines(list, function, members);
}

/// Reads the files of a braced list in parallel, like those of a container.
/// @ingroup cxx
template <class Function>
void for_each_line(std::initializer_list<std::filesystem::path> paths, Function&& function,
                   const team& members = team::world()) {
  detail::read_lines({paths.begin(), paths.size()}, function, members);
}

}  // namespace pgas
