#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "core/progress/request.hpp"
#include "rma/router.hpp"

namespace pgas::debug {

// Brings one text from each PE to PE 0, which reads them in pieces from the library segment.
//
// It uses neither messages nor collectives, so a thread of the library may use it whatever the
// program's threads are doing. Each call gives up at its deadline.
class Funnel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  static constexpr size_t kSharedBytes = kMiB;

  Funnel(Router& router, Location shared) noexcept : router_(router), shared_(shared) {}

  // For the other PEs. It returns when the last piece is there for PE 0 to read.
  void send(std::string_view text, Deadline deadline);

  // For PE 0. Empty unless the first piece is there by `start_by`, and the last by `end_by`.
  std::optional<std::string> receive(int pe, Deadline start_by, Deadline end_by);

  // All PEs call this. It keeps the others from leaving until PE 0 has called it.
  void close(Deadline deadline);

 private:
  struct Piece {
    uint32_t number;  // From 1.
    uint32_t bytes;
  };

  // Its target may answer after we have given up, so it lasts as long as the funnel.
  struct Read {
    Request request{0};
    std::string bytes;
  };

  uint64_t* word(size_t offset) const noexcept;
  std::optional<std::string> read(int pe, size_t offset, size_t bytes, Deadline deadline);
  template <class Ready>
  bool wait(Ready ready, Deadline deadline) const;

  Router& router_;
  Location shared_;
  std::deque<Read> reads_;
};

}  // namespace pgas::debug
