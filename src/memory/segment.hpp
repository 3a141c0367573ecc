#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bytes.hpp"

namespace pgas {

// The ranges of memory that other PEs can reach. All but the last two have the same shape on each.
enum class Segment : uint8_t {
  kHeap,
  kGlobals,
  kLibrary,
  // The executable's read-only data. Every PE has the same, so a read never leaves the caller.
  kConstants,
  kLocal,       // What a PE allocates alone.
  kRegistered,  // The program's own buffers. Nobody maps them, and they have no common base.
};
inline constexpr size_t kSegmentCount = 6;

constexpr bool is_in_the_executable(Segment segment) noexcept {
  return segment == Segment::kGlobals || segment == Segment::kConstants;
}

// An address in the form that means the same on every PE.
struct Location {
  Segment segment;
  size_t offset;

  constexpr Location operator+(size_t bytes) const noexcept { return {segment, offset + bytes}; }
};

// Who has which part of the library segment. It is sparse: a part costs only what is touched.
namespace layout {

inline constexpr Location kWakeWord{Segment::kLibrary, 0};
inline constexpr Location kExitReason = kWakeWord + 2 * kCacheLine;
inline constexpr Location kFinalizeStage = kWakeWord + 4 * kCacheLine;
inline constexpr Location kMemoryUsage = kWakeWord + 6 * kCacheLine;  // On a node's first PE.
inline constexpr Location kLocalHeapSize = kWakeWord + 7 * kCacheLine;
inline constexpr Location kDeadlockWaves = kWakeWord + 8 * kCacheLine;
inline constexpr Location kDiagnostics = kWakeWord + kKiB;

inline constexpr Location kProxySlot = kWakeWord + 4 * kKiB;
inline constexpr size_t kProxySlotBytes = 124 * kKiB;

inline constexpr Location kTeamAreas = kProxySlot + kProxySlotBytes;
inline constexpr size_t kTeamAreaBytes = 11 * kKiB;
inline constexpr int kMaxTeams = 2048;  // One more area is for shmem_finalize.

// The last part. Its size depends on the job's, and on settings.
inline constexpr Location kMessages = kTeamAreas + (kMaxTeams + 1) * kTeamAreaBytes;

constexpr size_t library_bytes(size_t message_bytes) noexcept {
  return round_up(kMessages.offset + message_bytes, kHugePage);
}

}  // namespace layout
}  // namespace pgas
