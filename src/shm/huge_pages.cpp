#include "shm/huge_pages.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/bytes.hpp"
#include "core/os/mapping.hpp"
#include "core/os/thread.hpp"

namespace pgas::shm {
namespace {

using namespace std::chrono_literals;

// Collapsing copies the pages, which takes a while to pay for itself, so a short job is spared it.
constexpr std::chrono::milliseconds kFirstPause = 1s;
constexpr std::chrono::milliseconds kShortestPause = 20ms;
constexpr std::chrono::milliseconds kLongestPause = 2s;

// Each pause is this many times as long as the scan before it.
constexpr int kPausePerLook = 4;

}  // namespace

HugePages::HugePages(const File& file, size_t offset, std::span<std::byte> memory,
                     const cpu_set_t& cpus)
    : file_(file),
      offset_(offset),
      memory_(memory),
      tried_(memory.size() / kHugePage),
      thread_(
          start_thread("pgas/pages", cpus, [this](const std::stop_token& stop) { watch(stop); })) {}

void HugePages::forget(size_t start, size_t end) noexcept {
  for (size_t page = start / kHugePage; page < std::min(end / kHugePage, tried_.size()); ++page) {
    tried_[page] = false;
  }
  forgotten_ = true;
}

void HugePages::watch(const std::stop_token& stop) {
  struct stat last {};
  for (auto pause = kFirstPause; sleep_unless_stopped(pause, stop);) {
    const blkcnt_t before = last.st_blocks;
    fstat(file_.get(), &last);
    if (!forgotten_.exchange(false) && last.st_blocks == before) {
      pause = std::min(2 * pause, kLongestPause);
      continue;
    }
    const auto start = std::chrono::steady_clock::now();
    collapse_what_is_resident(stop);
    const auto took = std::chrono::steady_clock::now() - start;
    pause = kShortestPause + kPausePerLook * std::chrono::ceil<std::chrono::milliseconds>(took);
  }
}

// Seeking skips the holes, so this takes no longer for a heap that is vast and barely used.
void HugePages::collapse_what_is_resident(const std::stop_token& stop) {
  for (size_t page = 0; page < tried_.size() && !stop.stop_requested(); ++page) {
    if (tried_[page]) continue;
    const auto start = static_cast<off_t>(offset_ + page * kHugePage);
    const off_t data = lseek(file_.get(), start, SEEK_DATA);
    if (data < 0) return;
    if (data > start) {
      page += static_cast<size_t>(data - start - 1) / kHugePage;
      continue;
    }
    const size_t whole =
        static_cast<size_t>(lseek(file_.get(), start, SEEK_HOLE) - start) / kHugePage;
    for (size_t at = page; at < std::min(page + whole, tried_.size()) && !stop.stop_requested();
         ++at) {
      if (!tried_[at].exchange(true))
        collapse_into_huge_pages(memory_.subspan(at * kHugePage, kHugePage));
    }
  }
}

}  // namespace pgas::shm
