// Sees the program's calls of POSIX threads and of GCC's OpenMP runtime, by redirecting its
// imports.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>

namespace pgas::debug::race {

// For the objects that are loaded now. The hooks stay, and only pass calls on while no detector
// runs.
void intercept_synchronization();

// Every intercepted function takes up to eleven integers or pointers, and returns at most one. So
// one signature can pass on a call of any of them.
using Word = uintptr_t;
using Arguments = std::array<Word, 11>;

struct Original {
  Word operator()(const Arguments& arguments) const {
    using Function = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    return std::apply(reinterpret_cast<Function*>(address), arguments);
  }

  void* address;
};

struct Interceptor {
  const char* function;
  Word (*intercept)(Original original, Arguments arguments);
};

// These are in posix_threads.cpp, openmp.cpp and signals.cpp.
std::span<const Interceptor> posix_interceptors();
std::span<const Interceptor> openmp_interceptors();
std::span<const Interceptor> signal_interceptors();
void wrap_installed_handlers();

}  // namespace pgas::debug::race
