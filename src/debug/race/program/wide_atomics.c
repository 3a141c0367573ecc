/* These are apart because they need libatomic, which only the programs that call them link. */
#include "atomics.h"

__extension__ typedef unsigned __int128 Wide;

ATOMICS(128, Wide)
