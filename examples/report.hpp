// Has PE 0 speak for the whole job, so that a result or an error is printed once.
#pragma once

#include <cstdlib>
#include <iostream>
#include <map>
#include <pgas/pgas.hpp>
#include <stdexcept>
#include <string>
#include <system_error>

// Collective. Ends the job because of an error that all PEs have found.
[[noreturn]] inline void fail(const std::string& message) {
  if (pgas::my_pe() == 0) {
    std::cerr << message + "\n";
    shmem_global_exit(EXIT_FAILURE);
  }
  for (;;) pgas::team::world().barrier();
}

// Collective. It is pgas::for_each_line(), but only one PE reports a file that cannot be read.
void read_lines(const auto& files, auto visit) {
  try {
    pgas::for_each_line(files, visit);
  } catch (const std::system_error& error) {
    fail(error.what());
  }
}

// Collective. Has PE 0 call `print(key, value)` in the order of the keys, and then sum up the run.
template <class K, class V>
void print_sorted(const pgas::map<K, V>& results, auto print, const std::string& summary) {
  results.quiesce();
  const std::map<K, V> own(results.local().begin(), results.local().end());
  std::map<K, V> all;
  for (auto& part : pgas::team::world().gather(own, 0)) all.merge(part);
  if (pgas::my_pe() != 0) return;

  for (const auto& [key, value] : all) print(key, value);
  if (!std::cout.flush()) throw std::runtime_error("cannot write the result");
  std::cerr << summary << " on " << pgas::n_pes() << " PEs\n";
}

// Collective. Prints a line with each key and its value.
template <class K, class V>
void print_sorted(const pgas::map<K, V>& results, const std::string& summary) {
  const auto print = [](const K& key, const V& value) { std::cout << key << ' ' << value << '\n'; };
  print_sorted(results, print, summary);
}
