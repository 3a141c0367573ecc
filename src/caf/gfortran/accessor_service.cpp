#include "caf/gfortran/accessor_service.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <utility>

#include "caf/gfortran/accessors.hpp"

namespace pgas::caf::gfortran {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local const pgas_message* being_served =
    nullptr;
struct sigaction other_handler;

// Under --check, a crash within an accessor gets a message. Any other crash goes its usual way.
void explain_crashes() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) {
    if (being_served == nullptr) return void(sigaction(SIGSEGV, &other_handler, nullptr));
    fail(fmt::format("a coindexed object of image {} is not in this image's memory: a component is "
                     "not allocated or not associated, or a subscript is out of bounds",
                     being_served->source + 1)
             .c_str());
  };
  sigaction(SIGSEGV, &action, &other_handler);
}

// An element of a component that is not allocated lies at some distance from address 0.
bool is_in_no_memory(const void* element) noexcept {
  if (image().heaps.locate(element)) return false;
  const auto address = reinterpret_cast<intptr_t>(element);
  return msync(reinterpret_cast<void*>(address & -intptr_t{getpagesize()}), 1, MS_ASYNC) != 0;
}

class Service {
 public:
  explicit Service(const pgas_message& request)
      : request_(request),
        header_(header_of<RequestHeader>(request)),
        next_(static_cast<std::byte*>(const_cast<void*>(request.payload))),
        start_(image().heaps.mapped_base(header_.object.heap, image().pe) + header_.object.offset) {
    void* object = start_;
    if (auto* descriptor = take<Descriptor>(header_.object_descriptor_bytes)) {
      descriptor->data = std::exchange(object, descriptor);
    }
    invocation_ = {{false},
                   accessor(header_.accessor).function,
                   take<void>(header_.subscript_bytes),
                   header_.action == Action::kTestPointer ? &start_ : object,
                   &header_.object_length,
                   header_.object_is_character};
    for (int i = 0; i < header_.vectors; ++i) {
      const auto& [getter, descriptor] = *take<VectorHead>(sizeof(VectorHead));
      vectors_.push_back(
          {getter, &descriptor, take<std::byte>(descriptor.size() * descriptor.element_bytes)});
    }
    invocation_.sent_vectors = vectors_;
  }

  void run() {
    std::jmp_buf if_missing;
    invocation_.if_missing = &if_missing;
    being_served = &request_;
    if (setjmp(if_missing) == 0) {
      act();
    } else if (header_.wants_reply) {
      reply({.outcome = ReplyHeader::Outcome::kNeedsVector,
             .missing_getter = invocation_.missing_getter});
    } else {
      fail("an accessor has asked for a vector subscript that it did not ask for before");
    }
    being_served = nullptr;
  }

 private:
  // The next part of the payload, or null if it is empty.
  template <class T>
  T* take(size_t bytes) noexcept {
    void* part = std::exchange(next_, next_ + aligned(bytes));
    return bytes == 0 ? nullptr : static_cast<T*>(part);
  }

  void reply(const ReplyHeader& header, Bytes payload = {}) {
    if (header_.wants_reply) image().messages.reply(request_, bytes_of(header), payload);
  }

  // No object that needs its destructor lives here while the accessor runs.
  void act() {
    switch (header_.action) {
      case Action::kGetScalar:
      case Action::kGetUnsizedScalar:
        return get_scalar();
      case Action::kGetArray:
        return get_array();
      case Action::kSet:
        return set();
      default:
        return reply({.is_present = invocation_.is_present()});
    }
  }

  void get_scalar() {
    Value value{nullptr, nullptr, &header_.value_length};
    invocation_.get(value);
    if (is_in_no_memory(value.scalar))
      return reply({.outcome = ReplyHeader::Outcome::kNotAllocated});
    const auto* first = static_cast<const std::byte*>(value.scalar);
    size_t bytes = header_.value_bytes;
    if (const auto offset = static_cast<size_t>(first - start_);
        header_.action == Action::kGetUnsizedScalar && offset < header_.coarray_bytes) {
      bytes = std::min(header_.element_bytes, header_.coarray_bytes - offset);
    }
    reply({.length = header_.value_length}, {first, bytes});
  }

  void get_array() {
    Descriptor array{};
    Value value{nullptr, &array, &header_.value_length};
    invocation_.get(value);
    Block data(static_cast<std::byte*>(array.data));
    const size_t bytes = array.size() * array.element_bytes;
    const Bytes descriptor = array.used_bytes();
    auto* longer = static_cast<std::byte*>(std::realloc(data.get(), bytes + descriptor.size()));
    if (longer == nullptr) throw std::bad_alloc();
    std::ignore = data.release();
    data.reset(longer);
    std::ranges::copy(descriptor, longer + bytes);
    reply({.length = header_.value_length, .data_bytes = bytes},
          {longer, bytes + descriptor.size()});
  }

  void set() {
    Value value{nullptr, take<Descriptor>(header_.value_descriptor_bytes), &header_.value_length};
    (value.array != nullptr ? value.array->data : value.scalar) = next_;
    invocation_.set(value);
    reply({});
  }

  const pgas_message& request_;
  RequestHeader header_;
  std::byte* next_;
  std::byte* start_;
  std::vector<SentVector> vectors_;
  Invocation invocation_{};
};

}  // namespace

int add_accessor_service() {
  const bool checking = (shmemx_debug_modes() & SHMEMX_MODE_CHECK) != 0;
  const bool finds_races = (shmemx_debug_modes() & SHMEMX_MODE_RACE) != 0;
  return image().messages.add([checking, finds_races](const pgas_message& request) {
    // Not at the start, as libgfortran sets its own handler after that.
    static std::once_flag once;
    if (checking) std::call_once(once, explain_crashes);
    // The detector would take the accesses for this image's, and does not see the asker wait for
    // them.
    if (finds_races) shmemx_race_begin();
    Service(request).run();
    if (finds_races) shmemx_race_end();
  });
}

}  // namespace pgas::caf::gfortran
