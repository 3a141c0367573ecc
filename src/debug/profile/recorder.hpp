// What the profiler and the tracer have in common.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debug/mode.hpp"
#include "debug/program.hpp"

namespace pgas::debug {

// A call of the library that has ended, or that the end of the job has cut short.
struct RecordedCall {
  const char* name;
  Caller caller;
  CallFrame::Record record;
  bool is_in_a_handler;
};

// A PE's records on their way to PE 0: arrays, which are taken in the order of their adding.
class PeRecords {
 public:
  explicit PeRecords(std::string bytes = {}) noexcept : bytes_(std::move(bytes)) {}

  template <class T>
  void add(std::span<const T> elements) {
    static_assert(std::is_trivially_copyable_v<T>);
    const size_t count = elements.size();
    bytes_.append(reinterpret_cast<const char*>(&count), sizeof count);
    bytes_.append(reinterpret_cast<const char*>(elements.data()), elements.size_bytes());
  }

  template <class T>
  std::vector<T> take() {
    size_t count = 0;
    taken_ += bytes_.copy(reinterpret_cast<char*>(&count), sizeof count, taken_);
    std::vector<T> elements(count);
    taken_ += bytes_.copy(reinterpret_cast<char*>(elements.data()), count * sizeof(T), taken_);
    return elements;
  }

  std::string_view bytes() const noexcept { return bytes_; }

 private:
  std::string bytes_;
  size_t taken_ = 0;
};

class Recorder {
 public:
  // What one thread has done. The calls of one Log never overlap.
  class Log {
   public:
    virtual void count_transfer(const Transfer& /*transfer*/, size_t /*bytes*/) {}
    virtual void count_call(const RecordedCall& call) = 0;

   protected:
    ~Log() = default;
  };

  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  // For one thread at a time. The Log lasts as long as the recorder.
  virtual Log& new_log() = 0;

  // Once no Log changes any more.
  virtual void add_own(PeRecords& records) = 0;

  // On PE 0: takes what add_own() has added, for each PE in turn, and then completes the file.
  virtual void take(int pe, PeRecords& records) = 0;
  virtual void write(std::span<const int> missing_pes) = 0;
};

class Stopwatch;

std::unique_ptr<Recorder> make_profiler(const JobParts& parts, const Stopwatch& stopwatch,
                                        std::string path);
std::unique_ptr<Recorder> make_tracer(const JobParts& parts, std::string path);

}  // namespace pgas::debug
