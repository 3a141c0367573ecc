#include "bootstrap/local/local_bootstrap.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>

#include "bootstrap/local/control_block.hpp"
#include "core/config/values.hpp"
#include "core/error.hpp"
#include "core/os/thread.hpp"

namespace pgas {
namespace {

class LocalBootstrap final : public Bootstrap {
 public:
  LocalBootstrap(const ControlBlock& control, int pe) : control_(control), pe_(pe) {
    // Our standard output is oshrun's pipe, so stdio would hold lines back.
    if (control_.terminal()) setlinebuf(stdout);
  }

  void watch(ExitHandler on_exit_reason) {
    stop_watching_ = File::adopt(eventfd(0, EFD_CLOEXEC), "create an event");
    watch_ = start_thread("pgas/watch", [this, on_exit_reason = std::move(on_exit_reason)] {
      std::array<pollfd, 3> events{{{control_.exit_event(), POLLIN, 0},
                                    {control_.lifeline(), 0, 0},
                                    {stop_watching_.get(), POLLIN, 0}}};
      while (poll(events.data(), events.size(), -1) < 0 && errno == EINTR) {
      }
      if ((events[1].revents & POLLHUP) != 0) kill(getpid(), SIGKILL);
      const ExitReason reason = control_.reason();
      if (reason.kind != ExitReason::Kind::kNone && events[2].revents == 0) on_exit_reason(reason);
    });
  }

  int pe() const noexcept override { return pe_; }
  int n_pes() const noexcept override { return control_.n_pes(); }

  std::vector<int> host_pes() const override {
    std::vector<int> pes(static_cast<size_t>(n_pes()));
    std::iota(pes.begin(), pes.end(), 0);
    return pes;
  }

  std::string host_of(int /*pe*/) const override { return {}; }

  void begin() override {
    ControlBlock::PeSlot& slot = control_.slot(pe_);
    if (slot.begun++ != slot.finished) {
      throw Error("another process has started as this PE and has not called shmem_finalize");
    }
  }

  void put(Key key, std::span<const std::byte> bytes) override {
    ControlBlock::KeyValue& entry = entry_of(pe_, key);
    if (bytes.size() > entry.bytes.size()) {
      throw Error(
          "this PE's network address takes {} bytes, and oshrun has room for {}; name fewer "
          "devices in UCX_NET_DEVICES",
          bytes.size(), entry.bytes.size());
    }
    std::ranges::copy(bytes, entry.bytes.begin());
    entry.used = bytes.size();
  }

  void fence() override {
    control_.slot(pe_).in_fence = true;
    control_.fence();
    control_.slot(pe_).in_fence = false;
  }

  std::vector<std::byte> get(int pe, Key key) const override {
    const ControlBlock::KeyValue& entry = entry_of(pe, key);
    return {entry.bytes.data(), entry.bytes.data() + entry.used};
  }

  void finish() override {
    fence();
    ++control_.slot(pe_).finished;
  }

  ExitReason end_job(ExitReason reason) noexcept override { return control_.end_job(reason); }
  bool broadcasts_exit() const noexcept override { return true; }

  // Stops the watch thread, as tools such as Valgrind report a live thread as a leak. After
  // end_job() the thread is left alone, because it may be the one that calls exit.
  void depart() noexcept override {
    if (!stop_watching_ || control_.reason().kind != ExitReason::Kind::kNone) return;
    eventfd_write(stop_watching_.get(), 1);
    watch_ = {};
  }

 private:
  ControlBlock::KeyValue& entry_of(int pe, Key key) const noexcept {
    return control_.slot(pe).entries[static_cast<size_t>(key)];
  }

  const ControlBlock& control_;
  int pe_;
  File stop_watching_;
  Thread watch_;
};

}  // namespace

std::unique_ptr<Bootstrap> join_oshrun(const ControlBlock& control, int pe,
                                       Bootstrap::ExitHandler on_exit_reason) {
  auto bootstrap = std::make_unique<LocalBootstrap>(control, pe);
  bootstrap->watch(std::move(on_exit_reason));
  return bootstrap;
}

std::unique_ptr<Bootstrap> run_alone() {
  static const auto& control = *new ControlBlock(ControlBlock::create({}));
  return std::make_unique<LocalBootstrap>(control, 0);
}

}  // namespace pgas
