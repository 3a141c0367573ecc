// Has the members of a team agree on the files of a collective call, and on its errors.
#pragma once

#include <algorithm>
#include <cerrno>
#include <exception>
#include <filesystem>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "descriptor.hpp"
#include "error.hpp"
#include "runtime.hpp"
#include "statement.hpp"
#include "team.hpp"

namespace pgas::detail {

// Says how this member's paths differ from those of rank 0, if they do. It is collective.
inline std::optional<std::string> compare_paths(std::span<const std::filesystem::path> paths,
                                                const team& members) {
  const std::vector<std::string> own(paths.begin(), paths.end());
  const std::vector<std::string> first = members.broadcast(own, 0);
  if (own == first) return std::nullopt;
  const auto [in_own, in_first] = std::ranges::mismatch(own, first);
  const auto shown = [](auto name, auto end) {
    return name == end ? "no more files" : "'" + *name + "'";
  };
  return "this PE passes " + shown(in_own, own.end()) + " where PE " +
         std::to_string(members.pe(0)) + " passes " + shown(in_first, first.end()) +
         ". All members must pass the same files";
}

// A collective call on one file. It goes in steps, each of which fails on all members or on none.
class FileCall {
 public:
  // Collective.
  FileCall(const char* name, const std::filesystem::path& path, const team& members)
      : statement_(name), name_(name), path_(path), members_(members) {
    require_member(name, members);
    const std::optional<std::string> difference = compare_paths({&path, 1}, members);
    on_all([&] {
      if (difference) throw FileError(*difference);
    });
  }

  const std::filesystem::path& path() const noexcept { return path_; }
  const team& members() const noexcept { return members_; }

  // Runs `step`, which makes no collective calls, and waits for all members. If it throws on any
  // of them, all throw the error of the lowest such rank.
  void on_all(auto step) const {
    const std::optional<Failure> own = attempt(step);
    const int size = members_.size();
    const int culprit = members_.reduce(own ? members_.rank() : size, std::ranges::min);
    if (culprit == size) return;
    const auto [number, message] = members_.broadcast(own.value_or(Failure()), culprit);
    if (number == 0) throw std::runtime_error(message);
    throw std::system_error(number, std::generic_category(), message);
  }

  // As on_all(), but only rank 0 runs `step`.
  void on_first(auto step) const {
    on_all([&] {
      if (members_.rank() == 0) step();
    });
  }

  // As on_first(), and returns the result of `step` to all.
  auto ask_first(auto step) const {
    decltype(step()) answer{};
    on_first([&] { answer = step(); });
    return members_.broadcast(answer, 0);
  }

 private:
  using Failure = std::pair<int, std::string>;  // An errno or 0, and the whole message.

  std::optional<Failure> attempt(auto& step) const {
    try {
      step();
      return std::nullopt;
    } catch (const FileError& error) {
      return failure(error.number(), error.what());
    } catch (const std::bad_alloc&) {
      return failure(ENOMEM, "cannot allocate a buffer");
    }
  }

  Failure failure(int number, const char* cause) const {
    return {number,
            name_ + (": " + path_.native()) + ": PE " + std::to_string(my_pe()) + ": " + cause};
  }

  Statement statement_;
  const char* name_;
  const std::filesystem::path& path_;
  const team& members_;
};

}  // namespace pgas::detail
