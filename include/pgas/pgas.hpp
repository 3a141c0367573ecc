// The C++20 interface: containers, global pointers, futures and remote calls. See docs/cxx.md.
//
// Include this header, not those in cxx/. Nothing in pgas::detail is an interface.
#pragma once

/// @addtogroup cxx
/// `<pgas/pgas.hpp>` is a C++20 layer of containers, global pointers, futures and remote calls. It
/// uses only the public C calls, and can be mixed with them. Start with pgas::job. Misuse ends the
/// job with a message that names the PE, the call and the cause.

/// @namespace pgas
/// The C++ interface.

#if __cplusplus < 202002L
#error "<pgas/pgas.hpp> needs C++20: compile with -std=c++20"
#else

#include "cxx/array.hpp"
#include "cxx/atomic_ref.hpp"
#include "cxx/calls.hpp"
#include "cxx/future.hpp"
#include "cxx/job.hpp"
#include "cxx/lines.hpp"
#include "cxx/map.hpp"
#include "cxx/memory.hpp"
#include "cxx/npy.hpp"
#include "cxx/per_pe.hpp"
#include "cxx/ptr.hpp"
#include "cxx/quiesce.hpp"
#include "cxx/set.hpp"
#include "cxx/statement.hpp"
#include "cxx/team.hpp"
#include "cxx/transfers.hpp"
#include "cxx/when_all.hpp"

#endif
