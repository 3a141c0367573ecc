#include "caf/gfortran/accessors.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace pgas::caf::gfortran {
namespace {

// Accessors pass this back with their token, and nothing else uses it.
constexpr int kCallerImage = 1;

// The table is read with no lock, also while dlopen() adds to it, so its entries never move.
class Accessors {
 public:
  static Accessors& instance() {
    static auto& only = *new Accessors;
    return only;
  }

  Accessor& operator[](int number) const noexcept {
    const auto index = static_cast<size_t>(number);
    return (*pages_[index / kPerPage])[index % kPerPage];
  }

  void add(int hash, void (*function)()) {
    const std::lock_guard lock(mutex_);
    const auto index = static_cast<size_t>(count_);
    if (index == kPerPage * pages_.size()) fail("the program has over a million coindexed objects");
    if (index % kPerPage == 0) pages_[index / kPerPage] = std::make_unique<Page>();
    (*this)[count_] = {hash, function};
    by_hash_.emplace(hash, count_++);
  }

  // The compiler's hashes can collide. An accessor is then told by being nearest to its user.
  int find(int hash, const void* user) {
    const std::lock_guard lock(mutex_);
    const auto [first, last] = by_hash_.equal_range(hash);
    if (first == last) fail("the compiler has not registered the accessor of a coindexed object");
    return std::ranges::min_element(
               first, last, {},
               [&](const auto& entry) {
                 return std::abs(reinterpret_cast<intptr_t>((*this)[entry.second].function) -
                                 reinterpret_cast<intptr_t>(user));
               })
        ->second;
  }

 private:
  static constexpr size_t kPerPage = 1024;
  using Page = std::array<Accessor, kPerPage>;

  std::array<std::unique_ptr<Page>, 1024> pages_;
  std::mutex mutex_;
  int count_ = 0;
  std::unordered_multimap<int, int> by_hash_;
};

}  // namespace

Accessor& accessor(int number) { return Accessors::instance()[number]; }

// After their own arguments all take a token and an offset, and then the lengths of their strings.

void Invocation::get(Value& value) {
  using Getter =
      void(void*, const int*, void*, int32_t*, void*, Invocation*, size_t, size_t*, const size_t*);
  int32_t has_allocated = 0;
  void* result = value.array != nullptr ? static_cast<void*>(value.array) : &value.scalar;
  reinterpret_cast<Getter*>(function)(subscripts, &kCallerImage, result, &has_allocated, object,
                                      this, 0, value.length, object_length);
}

void Invocation::set(const Value& value) {
  using Setter = void(void*, const int*, void*, const void*, Invocation*, size_t, const size_t*,
                      const size_t*);
  reinterpret_cast<Setter*>(function)(
      subscripts, &kCallerImage, object, value.array != nullptr ? value.array : value.scalar, this,
      0, object_is_character ? object_length : value.length, value.length);
}

bool Invocation::is_present() {
  using Test = void(void*, const int*, int32_t*, void*, Invocation*, size_t);
  int32_t result = 0;
  reinterpret_cast<Test*>(function)(subscripts, &kCallerImage, &result, object, this, 0);
  return result != 0;
}

void Invocation::fetch_vector(int getter, Descriptor& result) {
  if (if_missing == nullptr) return get_vector(getter, subscripts, result);
  const auto sent = std::ranges::find(sent_vectors, getter, &SentVector::getter);
  if (sent == sent_vectors.end()) {
    // An accessor fetches its vectors before it does anything else, so it can be run again.
    missing_getter = getter;
    std::longjmp(*if_missing, 1);
  }
  const size_t bytes = sent->descriptor->size() * sent->descriptor->element_bytes;
  result.copy_from(*sent->descriptor);
  result.data = std::malloc(std::max<size_t>(bytes, 1));
  if (result.data == nullptr) fail("there is no memory for a vector subscript");
  std::memcpy(result.data, sent->values, bytes);
}

void get_vector(int getter, void* subscripts, Descriptor& result) {
  Value value{nullptr, &result, nullptr};
  result.data = nullptr;
  Invocation{{false}, accessor(getter).function, nullptr, subscripts, nullptr, false}.get(value);
}

PGAS_CAF_ENTRY(void, register_accessor)(int hash, void (*function)()) noexcept {
  Accessors::instance().add(hash, function);
}

PGAS_CAF_ENTRY(void, register_accessors_finish)() {}

PGAS_CAF_ENTRY(int, get_remote_function_index)(int hash) noexcept {
  return Accessors::instance().find(hash, __builtin_return_address(0));
}

}  // namespace pgas::caf::gfortran
