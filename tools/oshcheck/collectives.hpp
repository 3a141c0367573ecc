// Collectives on private memory, which work even where the symmetric heap cannot grow.
#pragma once

#include <shmemx.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace pgas::oshcheck {

template <class T, class Combine>
void allreduce(shmem_team_t team, std::span<T> values, Combine combine) {
  const auto combine_arrays = [](void* left, const void* right, size_t count, void* user) {
    const std::span results(static_cast<T*>(left), count);
    std::transform(results.begin(), results.end(), static_cast<const T*>(right), results.begin(),
                   *static_cast<Combine*>(user));
  };
  shmemx_reduce(team, values.data(), values.data(), values.size(), sizeof(T), combine_arrays,
                &combine);
}

template <class T, class Combine = std::plus<>>
T reduced(shmem_team_t team, T value, Combine combine = {}) {
  allreduce(team, std::span<T>(&value, 1), combine);
  return value;
}

// Each member fills in its own entry, and leaves the rest zero.
template <class T>
std::vector<T> allgather(shmem_team_t team, const T& own) {
  std::vector<T> all(static_cast<size_t>(shmem_team_n_pes(team)));
  all[static_cast<size_t>(shmem_team_my_pe(team))] = own;
  allreduce(team, std::as_writable_bytes(std::span(all)), std::bit_or<>());
  return all;
}

inline std::vector<std::string> allgather(shmem_team_t team, const std::string& own) {
  const std::vector<size_t> sizes = allgather(team, own.size());
  std::string joined(std::reduce(sizes.begin(), sizes.end()), '\0');
  own.copy(&joined[std::reduce(sizes.begin(), sizes.begin() + shmem_team_my_pe(team))], own.size());
  allreduce(team, std::as_writable_bytes(std::span(joined)), std::bit_or<>());
  std::vector<std::string> all;
  all.reserve(sizes.size());
  for (size_t start = 0; const size_t size : sizes) {
    all.push_back(joined.substr(std::exchange(start, start + size), size));
  }
  return all;
}

}  // namespace pgas::oshcheck
