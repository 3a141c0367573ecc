#include "bootstrap/local/control_block.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace pgas {
namespace {

namespace fs = std::filesystem;

// "pgas", then a number that changes whenever the layout does.
constexpr uint64_t kFormat = 0x70676173'00000005;
constexpr const char* kLabel = "pgas-control";

static_assert(std::atomic<ExitReason>::is_always_lock_free, "processes share it");

bool is_control_block(const fs::path& descriptor) {
  std::error_code closed;
  return fs::read_symlink(descriptor, closed)
      .string()
      .starts_with(fmt::format("/memfd:{}", kLabel));
}

File reopen(const fs::path& descriptor, int flags) {
  return File::adopt(open(descriptor.c_str(), flags | O_CLOEXEC), "reach oshrun");
}

}  // namespace

ControlBlock ControlBlock::create(const Config& config) {
  std::string variables;
  for (const std::string& variable : config.variables) variables += variable + '\0';
  ControlBlock block;
  block.file_ =
      File::in_memory(kLabel, sizeof(Header) + static_cast<size_t>(config.n_pes) * sizeof(PeSlot) +
                                  variables.size());
  block.memory_ = Mapping::shared(block.file_);
  block.exit_event_ = Pipe::open();
  block.lifeline_ = Pipe::open();
  Header& header = block.header();
  header.format = kFormat;
  header.n_pes = config.n_pes;
  header.terminal = config.terminal;
  header.of_a_pe_wrapper = config.of_a_pe_wrapper;
  header.variable_bytes = variables.size();
  header.descriptors = {block.exit_event(), block.exit_event_.write_end.get(), block.lifeline()};
  variables.copy(block.variable_text(), variables.size());
  return block;
}

int ControlBlock::export_fd() const {
  for (const File* file :
       {&file_, &exit_event_.read_end, &exit_event_.write_end, &lifeline_.read_end}) {
    file->keep_across_exec(true);
  }
  return file_.get();
}

ControlBlock::ControlBlock(const File& file) : memory_(Mapping::shared(file)) {
  if (header().format != kFormat) {
    throw Error("oshrun is from another release than this program's library; use the matching one");
  }
}

std::optional<ControlBlock> ControlBlock::inherit(int descriptor) {
  const fs::path own = "/proc/thread-self/fd";
  if (!is_control_block(own / std::to_string(descriptor))) return std::nullopt;
  ControlBlock block{File(descriptor)};
  const auto& inherited = block.header().descriptors;
  if (!std::ranges::all_of(inherited,
                           [&](int it) { return fs::is_fifo(own / std::to_string(it)); })) {
    return std::nullopt;
  }
  block.exit_event_ = {File(inherited[0]), File(inherited[1])};
  block.lifeline_.read_end = File(inherited[2]);
  for (const int each : inherited) fcntl(each, F_SETFD, FD_CLOEXEC);
  return block;
}

std::optional<ControlBlock> ControlBlock::open_from(pid_t job_process) {
  const fs::path theirs = fmt::format("/proc/{}/fd", job_process);
  std::error_code error;
  for (const fs::path& descriptor : fs::directory_iterator(theirs, error)) {
    if (!is_control_block(descriptor)) continue;
    ControlBlock block(reopen(descriptor, O_RDWR));
    if (block.of_a_pe_wrapper()) return block;
    const auto at = [&](size_t index) {
      return theirs / std::to_string(block.header().descriptors[index]);
    };
    block.exit_event_ = {reopen(at(0), O_RDONLY), reopen(at(1), O_WRONLY)};
    block.lifeline_.read_end = reopen(at(2), O_RDONLY);
    return block;
  }
  if (error)
    throw Error("cannot reach oshrun through {}: {}", theirs.string(),
                describe_errno(error.value()));
  return std::nullopt;
}

std::vector<std::string> ControlBlock::variables() const {
  std::vector<std::string> variables;
  for (size_t at = 0; at < header().variable_bytes; at += variables.back().size() + 1) {
    variables.emplace_back(variable_text() + at);
  }
  return variables;
}

void ControlBlock::fence() const noexcept {
  Header& shared = header();
  const uint64_t goal = round_up(shared.arrivals.fetch_add(1) + 1, static_cast<size_t>(n_pes()));
  while (shared.arrivals.load() < goal) {
    const WakeWord::Ticket ticket = shared.all_arrived.arm();
    if (shared.arrivals.load() < goal) shared.all_arrived.sleep(ticket, std::chrono::seconds(1));
  }
  shared.all_arrived.wake();
}

ExitReason ControlBlock::end_job(ExitReason reason) const noexcept {
  ExitReason first;
  if (!header().reason.compare_exchange_strong(first, reason)) return first;
  write_all(exit_event_.write_end.get(), "!");
  return reason;
}

}  // namespace pgas
