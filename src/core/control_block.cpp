#include "core/control_block.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

// "pgas", then a number that changes whenever the layout does.
constexpr uint64_t kFormat = 0x70676173'00000003;

static_assert(std::atomic<Ending>::is_always_lock_free, "processes share it");

}  // namespace

ControlBlock ControlBlock::create(int n_pes, bool terminal) {
  ControlBlock block;
  block.file_ =
      File::in_memory("pgas-control", sizeof(Header) + static_cast<size_t>(n_pes) * sizeof(Seat));
  block.memory_ = Mapping::shared(block.file_);
  block.ending_event_ = File::adopt(eventfd(0, EFD_CLOEXEC), "create an event");
  block.lifeline_ = Pipe::open();
  Header& header = block.header();
  header.format = kFormat;
  header.n_pes = n_pes;
  header.terminal = terminal;
  header.ending_event = block.ending_event();
  header.lifeline = block.lifeline();
  return block;
}

int ControlBlock::bequeath() const {
  for (const File* file : {&file_, &ending_event_, &lifeline_.read_end}) {
    file->keep_across_exec(true);
  }
  return file_.get();
}

ControlBlock ControlBlock::attach(int descriptor) {
  if (fcntl(descriptor, F_GET_SEALS) < 0) {
    throw Error("cannot reach oshrun: descriptor {} was closed on the way to this program",
                descriptor);
  }
  ControlBlock block;
  block.memory_ = Mapping::shared(File(descriptor));
  if (block.header().format != kFormat) {
    throw Error("oshrun is from another release than this program's library; use the matching one");
  }
  block.ending_event_ = File(block.header().ending_event);
  block.lifeline_.read_end = File(block.header().lifeline);
  block.ending_event_.keep_across_exec(false);
  block.lifeline_.read_end.keep_across_exec(false);
  return block;
}

void ControlBlock::meet() const noexcept {
  Header& shared = header();
  const uint64_t goal = round_up(shared.arrivals.fetch_add(1) + 1, static_cast<size_t>(n_pes()));
  while (shared.arrivals.load() < goal) {
    const WakeWord::Ticket ticket = shared.all_arrived.arm();
    if (shared.arrivals.load() < goal) shared.all_arrived.sleep(ticket, std::chrono::seconds(1));
  }
  shared.all_arrived.wake();
}

Ending ControlBlock::end_job(Ending ending) const noexcept {
  Ending first;
  if (header().ending.compare_exchange_strong(first, ending)) first = ending;
  eventfd_write(ending_event(), 1);
  return first;
}

}  // namespace pgas
