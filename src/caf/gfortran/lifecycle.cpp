// The start and the end of an image, and RANDOM_INIT.
#include <cstdio>
#include <future>
#include <thread>

#include "caf/gfortran/descriptor.hpp"
#include "caf/gfortran/entry.hpp"

// These are libgfortran's, which the program links.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void _gfortran_flush_i4(const int32_t* unit_or_null);
extern "C" void _gfortran_random_seed_i4(int32_t* size, pgas::caf::gfortran::Descriptor* put,
                                         pgas::caf::gfortran::Descriptor* get);
// NOLINTEND(readability-identifier-naming)

namespace pgas::caf::gfortran {
namespace {

constexpr std::chrono::seconds kTimeToFlush{2};

// Once one image has exited with a stop code, the launcher may kill the others, so units are
// flushed before that. A function may STOP within a WRITE, whose unit then stays locked. That is
// why a thread flushes, and the caller does not wait for ever.
void flush_units() {
  std::packaged_task flush([] { _gfortran_flush_i4(nullptr); });
  const std::future<void> flushed = flush.get_future();
  std::thread(std::move(flush)).detach();
  flushed.wait_for(kTimeToFlush);
}

void print_stop(const char* statement, std::string_view code, bool quiet) {
  if (!quiet) std::fputs(fmt::format("{} {}\n", statement, code).c_str(), stderr);
}

[[noreturn]] void end_and_exit(ImageState state, int status) {
  flush_units();
  image().end(state);
  std::exit(status);
}

}  // namespace

// Constructors have given the static coarrays their initial values, which all images must now see.
PGAS_CAF_ENTRY(void, init)(int* /*argc*/, char*** /*argv*/) {
  execute("PROGRAM", {}, [] { image().sync(image().team(), Collective::kSyncAll).check(); });
}

// gfortran keeps small variables of the main program on the stack, where other images may still
// read them through pointer components. So the image ends below the frame that has just returned.
PGAS_CAF_ENTRY(void, finalize)() {
  constexpr size_t kMainFrameBytes = size_t{256} << 10;
  std::array<std::byte, kMainFrameBytes> main_frame;
  execute("END PROGRAM", {}, [] {
    _gfortran_flush_i4(nullptr);
    image().end(ImageState::kStopped);
  });
  asm volatile("" : : "r"(main_frame.data()));  // Keeps the unused array.
}

PGAS_CAF_ENTRY(void, stop_numeric)(int code, bool quiet) {
  execute("STOP", {}, [&] {
    print_stop("STOP", std::to_string(code), quiet);
    end_and_exit(ImageState::kStopped, code);
  });
}

PGAS_CAF_ENTRY(void, stop_str)(const char* code, size_t length, bool quiet) {
  execute("STOP", {}, [&] {
    print_stop("STOP", {code, length}, quiet || code == nullptr);
    end_and_exit(ImageState::kStopped, EXIT_SUCCESS);
  });
}

PGAS_CAF_ENTRY(void, fail_image)() {
  execute("FAIL IMAGE", {}, [] { end_and_exit(ImageState::kFailed, EXIT_SUCCESS); });
}

PGAS_CAF_ENTRY(void, error_stop)(int code, bool quiet) {
  execute("ERROR STOP", {}, [&] {
    print_stop("ERROR STOP", std::to_string(code), quiet);
    terminate_job(code);
  });
}

PGAS_CAF_ENTRY(void, error_stop_str)(const char* code, size_t length, bool quiet) {
  execute("ERROR STOP", {}, [&] {
    print_stop("ERROR STOP", {code, length}, quiet);
    terminate_job(EXIT_FAILURE);
  });
}

PGAS_CAF_ENTRY(void, random_init)(bool repeatable, bool image_distinct) {
  execute("RANDOM_INIT", {}, [&] {
    int32_t size = 0;
    _gfortran_random_seed_i4(&size, nullptr, nullptr);
    std::vector<uint32_t> seed(static_cast<size_t>(size));
    image().seeds.generate(seed, repeatable, image_distinct);
    Descriptor put{};
    put.data = seed.data();
    put.element_bytes = sizeof seed[0];
    put.type = BasicType::kInteger;
    put.lay_out(std::array{Axis{seed.size(), 0, nullptr, 0}});
    _gfortran_random_seed_i4(nullptr, &put, nullptr);
  });
}

}  // namespace pgas::caf::gfortran
