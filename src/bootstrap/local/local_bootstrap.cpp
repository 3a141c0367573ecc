#include "bootstrap/local/local_bootstrap.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>

#include "bootstrap/local/control_block.hpp"
#include "core/error.hpp"
#include "core/os/thread.hpp"
#include "core/config/values.hpp"

namespace pgas {
namespace {

class LocalBootstrap final : public Bootstrap {
 public:
  LocalBootstrap(const ControlBlock& control, int pe) : control_(control), pe_(pe) {
    // Our standard output is oshrun's pipe, so stdio would hold lines back.
    if (control_.terminal()) setlinebuf(stdout);
  }

  void watch(EndingHandler on_ending) {
    stop_watching_ = File::adopt(eventfd(0, EFD_CLOEXEC), "create an event");
    watch_ = start_thread("pgas/watch", [this, on_ending = std::move(on_ending)] {
      std::array<pollfd, 3> events{{{control_.ending_event(), POLLIN, 0},
                                    {control_.lifeline(), 0, 0},
                                    {stop_watching_.get(), POLLIN, 0}}};
      while (poll(events.data(), events.size(), -1) < 0 && errno == EINTR) {
      }
      if ((events[1].revents & POLLHUP) != 0) kill(getpid(), SIGKILL);
      const Ending ending = control_.ending();
      if (ending.kind != Ending::Kind::kNone && events[2].revents == 0) on_ending(ending);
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
    ControlBlock::Seat& seat = control_.seat(pe_);
    if (seat.begun++ != seat.finished) {
      throw Error("another process has started as this PE and has not called shmem_finalize");
    }
  }

  void publish(Topic topic, std::span<const std::byte> bytes) override {
    ControlBlock::Sheet& sheet = sheet_of(pe_, topic);
    if (bytes.size() > sheet.bytes.size()) {
      throw Error(
          "this PE's network address takes {} bytes, and oshrun has room for {}; name fewer "
          "devices in UCX_NET_DEVICES",
          bytes.size(), sheet.bytes.size());
    }
    std::ranges::copy(bytes, sheet.bytes.begin());
    sheet.used = bytes.size();
  }

  void meet() override {
    control_.seat(pe_).meeting = true;
    control_.meet();
    control_.seat(pe_).meeting = false;
  }

  std::vector<std::byte> look_up(int pe, Topic topic) const override {
    const ControlBlock::Sheet& sheet = sheet_of(pe, topic);
    return {sheet.bytes.data(), sheet.bytes.data() + sheet.used};
  }

  void finish() override {
    meet();
    ++control_.seat(pe_).finished;
  }

  Ending end_job(Ending ending) noexcept override { return control_.end_job(ending); }
  bool tells_pes_of_endings() const noexcept override { return true; }

  void answer_any_inquiry(Whereabouts (*find_out)()) override {
    using enum ControlBlock::Inquiry;
    ControlBlock::Seat& seat = control_.seat(pe_);
    if (auto found = seat.inquiry.load();
        found == kAsked && seat.inquiry.compare_exchange_strong(found, kAnswering)) {
      seat.whereabouts = find_out();
      seat.inquiry = kAnswered;
    }
  }

  // Tools such as Valgrind take a thread that is still there for a leak. After an ending the thread
  // may be the one that exits.
  void depart() noexcept override {
    if (!stop_watching_ || control_.ending().kind != Ending::Kind::kNone) return;
    eventfd_write(stop_watching_.get(), 1);
    watch_ = {};
  }

 private:
  ControlBlock::Sheet& sheet_of(int pe, Topic topic) const noexcept {
    return control_.seat(pe).sheets[static_cast<size_t>(topic)];
  }

  const ControlBlock& control_;
  int pe_;
  File stop_watching_;
  Thread watch_;
};

}  // namespace

std::unique_ptr<Bootstrap> join_oshrun(const ControlBlock& control, int pe,
                                       Bootstrap::EndingHandler on_ending) {
  auto bootstrap = std::make_unique<LocalBootstrap>(control, pe);
  bootstrap->watch(std::move(on_ending));
  return bootstrap;
}

std::unique_ptr<Bootstrap> run_alone() {
  static const auto& control = *new ControlBlock(ControlBlock::create({}));
  return std::make_unique<LocalBootstrap>(control, 0);
}

}  // namespace pgas
