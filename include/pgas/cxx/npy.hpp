// Writes arrays to NumPy's .npy files, and reads them back.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>

#include "array.hpp"
#include "array_file.hpp"
#include "descriptor.hpp"
#include "distribution.hpp"
#include "file_call.hpp"
#include "npy_format.hpp"
#include "replacement.hpp"
#include "shared_input.hpp"
#include "team.hpp"

namespace pgas {

/// Writes an array to a `.npy` file, which `numpy.load` reads as an array of one dimension.
///
/// It is collective over the array's team, and first waits as array::quiesce() does. The members
/// write in parallel to a temporary file in the same directory, which all of them must see. That
/// file replaces the old one only once it is complete and synced, and takes over its permissions. A
/// symbolic link is followed. The file does not depend on the team or the distribution.
///
/// @code{.cpp}
/// pgas::array<double> ones(100);
/// ones.fill(1);
/// pgas::write_npy("ones.npy", ones);
/// assert(pgas::read_npy<double>("ones.npy").reduce() == 100);
/// @endcode
/// @tparam T `bool`, an integer type, `float`, `double`, `std::complex<float>` or
///   `std::complex<double>`.
/// @param path The file, which is the same on all members.
/// @param source The array.
/// @throws std::system_error On all members, if a system call fails on any of them, or if the path
///   names something other than a regular file. The old file is then untouched, unless the message
///   says that only the sync of the directory has failed.
/// @throws std::runtime_error On all members, if they pass different paths.
/// @ingroup cxx
template <class T>
void write_npy(const std::filesystem::path& path, const array<T>& source) {
  auto& state = state_of(source);
  const detail::FileCall call("pgas::write_npy", path, state.members());
  source.quiesce();
  const std::string header = detail::npy::make_header(detail::npy::dtype_of<T>(), source.size());
  detail::replace_file(call, [&](const detail::Descriptor& file) {
    if (state.rank() == 0) file.write_at(0, std::as_bytes(std::span(header)));
    detail::write_share(state, file, header.size());
  });
}

/// Makes an array of the elements in a `.npy` file, which the members read in parallel.
///
/// It is collective over `members`, and the array is complete on all of them when it returns. The
/// file may have version 1.0, 2.0 or 3.0, and either byte order. Several dimensions are flattened
/// in C order.
///
/// @tparam T The type that matches the file's dtype, as nothing is converted. See write_npy().
/// @param path The file, which is the same on all members. Copies of a file do not count as the
///   same.
/// @param spread The distribution of the new array.
/// @param members The team of the new array.
/// @throws std::system_error On all members, if a system call fails on any of them, or if the path
///   names something other than a regular file.
/// @throws std::runtime_error On all members, if the file is malformed or truncated, has another
///   dtype, has several dimensions in Fortran order, or changes during the call. Also if the
///   members pass different paths or find different files.
/// @throws std::bad_alloc On all members, if any of them has no room for its part.
/// @ingroup cxx
template <class T>
[[nodiscard]] array<T> read_npy(const std::filesystem::path& path,
                                distribution spread = distribution::block(),
                                const team& members = team::world()) {
  const detail::FileCall call("pgas::read_npy", path, members);
  const detail::SharedInput file(call);
  const detail::npy::Contents contents = call.ask_first([&] {
    return detail::npy::read_header(file.descriptor(), file.size(), detail::npy::dtype_of<T>());
  });
  const auto decode = [&](std::span<std::byte> bytes) {
    detail::npy::decode<T>(bytes, contents.is_swapped);
  };

  array<T> result(contents.count, spread, members);
  try {
    call.on_all([&] {
      detail::read_share(state_of(result), file.descriptor(), contents.start, decode);
      file.require_unchanged();
    });
  } catch (const std::runtime_error&) {
    result = array<T>();  // If the exception destroyed the array, this PE would be out of step.
    throw;
  }
  result.quiesce();
  return result;
}

/// Reads a `.npy` file into an array that is distributed in blocks over `members`.
/// @ingroup cxx
template <class T>
[[nodiscard]] array<T> read_npy(const std::filesystem::path& path, const team& members) {
  return read_npy<T>(path, distribution::block(), members);
}

}  // namespace pgas
