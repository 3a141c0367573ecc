// A shared library that makes calls of its own. It hides all symbols but this one.
#pragma once

// Returns 1000 times `pe`, plus `number`, as worked out on `pe`.
extern "C" [[gnu::visibility("default")]] int ask_from_library(int pe, int number);
