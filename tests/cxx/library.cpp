#include "library.h"

#include <pgas/pgas.hpp>

int ask_from_library(int pe, int number) {
  const auto answer = [](int given) { return 1000 * pgas::my_pe() + given; };
  return pgas::rpc(pe, answer, number).get();
}
