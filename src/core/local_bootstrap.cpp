// The bootstrap of a job on one host: under oshrun, or of one PE with no launcher.
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "core/bootstrap.hpp"
#include "core/control_block.hpp"
#include "core/error.hpp"
#include "core/thread.hpp"
#include "core/values.hpp"

namespace pgas {
namespace {

std::optional<int> number_in(const char* variable) noexcept {
  const char* text = std::getenv(variable);
  return text != nullptr ? parse_integer(text) : std::nullopt;
}

class LocalBootstrap final : public Bootstrap {
 public:
  LocalBootstrap(ControlBlock control, int pe) : control_(std::move(control)), pe_(pe) {
    if (pe < 0 || pe >= n_pes()) {
      throw Error("{} is {}, but the job has {} PEs", kPeVariable, pe, n_pes());
    }
    // Our standard output is oshrun's pipe, so stdio would hold lines back.
    if (control_.terminal()) setlinebuf(stdout);
  }

  // The thread is never joined: this object lives as long as the process.
  void watch(EndingHandler on_ending) {
    start_thread("pgas-watch", [this, on_ending = std::move(on_ending)] {
      std::array<pollfd, 2> events{
          {{control_.ending_event(), POLLIN, 0}, {control_.lifeline(), 0, 0}}};
      while (poll(events.data(), events.size(), -1) < 0 && errno == EINTR) {
      }
      if ((events[1].revents & POLLHUP) != 0) kill(getpid(), SIGKILL);
      if (const Ending ending = control_.ending(); ending.kind != Ending::Kind::kNone) {
        on_ending(ending);
      }
    }).detach();
  }

  int pe() const noexcept override { return pe_; }
  int n_pes() const noexcept override { return control_.n_pes(); }

  std::vector<int> host_pes() const override {
    std::vector<int> pes(static_cast<size_t>(n_pes()));
    std::iota(pes.begin(), pes.end(), 0);
    return pes;
  }

  void begin(std::span<const std::byte> card) override {
    ControlBlock::Seat& seat = control_.seat(pe_);
    if (seat.begun++ != seat.finished) {
      throw Error("another process has started as this PE and has not called shmem_finalize");
    }
    std::ranges::copy(card, seat.card.begin());
    control_.meet();
  }

  void read_card(int pe, std::span<std::byte> card) const override {
    std::copy_n(control_.seat(pe).card.begin(), card.size(), card.begin());
  }

  void finish() override {
    control_.meet();
    ++control_.seat(pe_).finished;
  }

  Ending end_job(Ending ending) noexcept override { return control_.end_job(ending); }

 private:
  ControlBlock control_;
  int pe_;
};

// Several tasks of another launcher must not quietly become as many jobs of one PE.
void refuse_other_launchers() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const int tasks = number_in(variable).value_or(1); tasks > 1) {
      throw Error(
          "this is one of {} tasks ({}) of a launcher that pgas cannot talk to; start the "
          "program with `oshrun -n {}`",
          tasks, variable, tasks);
    }
  }
}

}  // namespace

int Bootstrap::presumed_pe() noexcept { return number_in(kPeVariable).value_or(0); }

std::unique_ptr<Bootstrap> Bootstrap::connect(EndingHandler on_ending) {
  const std::optional<int> descriptor = number_in(kControlVariable);
  if (!descriptor) {
    refuse_other_launchers();
    return std::make_unique<LocalBootstrap>(ControlBlock::create(1, /*terminal=*/false), 0);
  }
  auto bootstrap =
      std::make_unique<LocalBootstrap>(ControlBlock::attach(*descriptor), presumed_pe());
  unsetenv(kControlVariable);  // A program that this PE starts is not this PE.
  bootstrap->watch(std::move(on_ending));
  return bootstrap;
}

}  // namespace pgas
