#include "oshrun/remote/input.hpp"

#include <unistd.h>

#include <cerrno>
#include <thread>

#include "core/os/thread.hpp"
#include "oshrun/local/spawn.hpp"
#include "oshrun/local/supervisor.hpp"

namespace pgas::oshrun {
namespace {

// Empty at the end of the input.
std::string read_input() {
  std::string text;
  // EIO means that the input is a terminal, and that we are in the background.
  for (errno = 0; !read_more(STDIN_FILENO, text) && (errno == EIO || errno == EAGAIN); errno = 0) {
    std::this_thread::sleep_for(kRecheckInterval);
  }
  return text;
}

}  // namespace

InputCopier::InputCopier() {
  const auto promised = std::make_shared<std::future<File>>(sink_.get_future());
  start_thread("pgas/input", [promised, has_read = has_read_] {
    std::string text = read_input();
    *has_read = !text.empty();
    try {
      const File sink = promised->get();
      while (!text.empty() && write_all(sink.get(), text)) text = read_input();
    } catch (const std::future_error&) {
      // The job has ended before PE 0 asked for its input.
    }
  }).detach();
}

}  // namespace pgas::oshrun
