// What the C++ examples share: reading a file, and ending the job on an error.
#pragma once

#include <shmem.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <system_error>

// Also reads a pipe, whose size is not known beforehand.
inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return bytes;
}

// Calls `body` between init and finalize. An exception on any PE ends the job with its message.
template <class Body>
void run_job(const std::string& program, Body body) {
  shmem_init();
  try {
    body();
  } catch (const std::exception& error) {
    std::cerr << program + ": " + error.what() + "\n";
    shmem_global_exit(EXIT_FAILURE);  // Also ends the PEs that wait for this one.
  }
  shmem_finalize();
}
