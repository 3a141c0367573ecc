#include "generic_calls.h"

void check_generic_calls_in_c(const struct GenericSetup* setup) { check_generic_calls(setup); }
