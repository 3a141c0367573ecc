#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace pgas {

// Why a job ends before its PEs have all finished.
struct Ending {
  enum class Kind : uint8_t { kNone, kGlobalExit, kFailure };

  Kind kind = Kind::kNone;
  uint8_t status = 0;
  int16_t unused = 0;  // No padding, so that it can be compared and exchanged as one word.
  int32_t pe = 0;
};

// A PE's line to its launcher and, through that, to the other PEs. It outlives each finalize.
class Bootstrap {
 public:
  static constexpr size_t kMaxCardBytes = 496;

  // Another thread calls this when the job is ended from elsewhere.
  using EndingHandler = std::function<void(Ending)>;

  // Finds the launcher. Without one the job is this process alone.
  static std::unique_ptr<Bootstrap> connect(EndingHandler on_ending);

  // This PE's number as far as it is known without connecting, for error messages.
  static int presumed_pe() noexcept;

  Bootstrap() = default;
  Bootstrap(const Bootstrap&) = delete;
  Bootstrap& operator=(const Bootstrap&) = delete;
  virtual ~Bootstrap() = default;

  virtual int pe() const noexcept = 0;
  virtual int n_pes() const noexcept = 0;
  // In ascending order, this one included.
  virtual std::vector<int> host_pes() const = 0;

  // Collective. Publishes this PE's card, and returns once every card can be read.
  virtual void begin(std::span<const std::byte> card) = 0;
  virtual void read_card(int pe, std::span<std::byte> card) const = 0;
  // Collective. After it no PE needs this one, until the next begin().
  virtual void finish() = 0;

  // Ends every PE. The first ending of a job is the one that counts, and is returned.
  virtual Ending end_job(Ending ending) noexcept = 0;
};

}  // namespace pgas
