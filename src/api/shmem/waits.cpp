// Waits and tests on local variables.
#include <random>

#include "api/entry.hpp"
#include "api/remote_addresses.hpp"
#include "core/error.hpp"

namespace pgas::api {
namespace {

// A comparison as the set of outcomes that satisfy it, so that one loop serves all six.
class Comparison {
 public:
  explicit Comparison(int cmp) : outcomes_(outcomes_of(cmp)) {}

  template <class T>
  bool holds(T value, T reference) const noexcept {
    return (outcomes_ & (value < reference ? kLess : value == reference ? kEqual : kGreater)) != 0;
  }

 private:
  static constexpr unsigned kLess = 1;
  static constexpr unsigned kEqual = 2;
  static constexpr unsigned kGreater = 4;

  static unsigned outcomes_of(int cmp) {
    switch (cmp) {
      case SHMEM_CMP_EQ:
        return kEqual;
      case SHMEM_CMP_NE:
        return kLess | kGreater;
      case SHMEM_CMP_GT:
        return kGreater;
      case SHMEM_CMP_GE:
        return kGreater | kEqual;
      case SHMEM_CMP_LT:
        return kLess;
      case SHMEM_CMP_LE:
        return kLess | kEqual;
      default:
        throw Error("cmp {} is not one of the SHMEM_CMP_ constants", cmp);
    }
  }

  unsigned outcomes_;
};

enum class Waiting { kWait, kTest };

// Returns whether `ready` came true.
template <class Ready>
bool watch(Job& job, Waiting waiting, Ready ready) {
  Waiter& waiter = job.router().waiter();
  if (waiting == Waiting::kTest) return waiter.test(ready);
  waiter.until(ready);
  return true;
}

// Returns whether the comparison holds, and the value that it was last made with.
template <class T>
std::pair<bool, T> watch_one(Call call, Waiting waiting, const T* variable, int cmp, T reference,
                             const char* argument = "ivar") {
  return with_job(call, [&](Job& job) {
    require_watchable(argument, variable, sizeof(T));
    const Comparison comparison(cmp);
    T seen{};
    const bool met = watch(job, waiting, [&] {
      seen = load_acquire(variable);
      return comparison.holds(seen, reference);
    });
    if (met) debug::tell(&debug::RaceHooks::watched, variable, sizeof(T));
    return std::pair(met, seen);
  });
}

// The arguments of the all, any and some forms, with the type erased.
class WatchedSet {
 public:
  // `references` has one value for all variables if `step` is 0, and one for each if it is 1.
  template <class T>
  WatchedSet(const T* variables, size_t count, const int* status, int cmp, const T* references,
             size_t step)
      : variables_(variables),
        element_bytes_(sizeof(T)),
        count_(count),
        status_(status),
        comparison_(cmp),
        references_(references),
        step_(step),
        holds_([](const WatchedSet& set, size_t i) {
          return set.comparison_.holds(load_acquire(static_cast<const T*>(set.variables_) + i),
                                       static_cast<const T*>(set.references_)[i * set.step_]);
        }) {
    require_watchable("ivars", variables, times(count, sizeof(T)));
    if (references == nullptr && !empty()) refuse_null("cmp_values");
  }

  bool all(Job& job, Waiting waiting) const {
    size_t next = 0;
    const bool met = watch(job, waiting, [&] {
      while (next < count_ && (!included(next) || holds_(*this, next))) ++next;
      return next == count_;
    });
    for (size_t i = 0; met && debug::finding_races() && i < count_; ++i) {
      if (included(i)) tell_of(i);
    }
    return met;
  }

  size_t any(Job& job, Waiting waiting) const {
    if (empty()) return SIZE_MAX;
    // A random start is what lets repeated calls report every index, in any pattern of calls.
    static thread_local std::minstd_rand random;
    size_t index = random() % count_;
    const bool found = watch(job, waiting, [&] {
      for (size_t left = count_; left > 0; --left) {
        if (satisfied(index)) return true;
        if (++index == count_) index = 0;
      }
      return false;
    });
    if (found) tell_of(index);
    return found ? index : SIZE_MAX;
  }

  size_t some(Job& job, Waiting waiting, size_t* indices) const {
    if (empty()) return 0;
    non_null("indices", indices);
    size_t found = 0;
    watch(job, waiting, [&] {
      for (size_t i = 0; i < count_; ++i) {
        if (satisfied(i)) indices[found++] = i;
      }
      return found != 0;
    });
    for (size_t i = 0; debug::finding_races() && i < found; ++i) tell_of(indices[i]);
    return found;
  }

 private:
  void tell_of(size_t i) const {
    debug::tell(&debug::RaceHooks::watched,
                static_cast<const std::byte*>(variables_) + i * element_bytes_, element_bytes_);
  }
  bool included(size_t i) const noexcept { return status_ == nullptr || status_[i] == 0; }
  bool satisfied(size_t i) const noexcept { return included(i) && holds_(*this, i); }
  bool empty() const noexcept {
    size_t i = 0;
    while (i < count_ && !included(i)) ++i;
    return i == count_;
  }

  const void* variables_;
  size_t element_bytes_;
  size_t count_;
  const int* status_;
  Comparison comparison_;
  const void* references_;
  size_t step_;
  bool (*holds_)(const WatchedSet&, size_t);
};

// `reference` is one value, or the array of a _vector form.
template <class T, class Reference>
WatchedSet set_of(const T* variables, size_t count, const int* status, int cmp,
                  const Reference& reference) {
  if constexpr (std::is_pointer_v<Reference>) {
    return {variables, count, status, cmp, reference, 1};
  } else {
    return {variables, count, status, cmp, &reference, 0};
  }
}

template <Waiting How>
int watch_all(Call call, auto... set) {
  return with_job(call, [&](Job& job) { return set_of(set...).all(job, How) ? 1 : 0; });
}

template <Waiting How>
size_t watch_any(Call call, auto... set) {
  return with_job(call, [&](Job& job) { return set_of(set...).any(job, How); });
}

template <Waiting How>
size_t watch_some(Call call, const auto* variables, size_t count, size_t* indices, auto... rest) {
  return with_job(
      call, [&](Job& job) { return set_of(variables, count, rest...).some(job, How, indices); });
}

template <class T>
void do_wait_until(Call call, const T* variable, int cmp, T reference) {
  watch_one(call, Waiting::kWait, variable, cmp, reference);
}

template <class T>
void do_wait(Call call, const T* variable, T unwanted) {
  do_wait_until(call, variable, SHMEM_CMP_NE, unwanted);
}

template <class T>
int do_test(Call call, const T* variable, int cmp, T reference) {
  return watch_one(call, Waiting::kTest, variable, cmp, reference).first ? 1 : 0;
}

PGAS_SPELL(wait_until_all, (void)watch_all<Waiting::kWait>)
PGAS_SPELL(wait_until_any, watch_any<Waiting::kWait>)
PGAS_SPELL(wait_until_some, watch_some<Waiting::kWait>)
PGAS_SPELL(wait_until_all_vector, do_wait_until_all<T>)
PGAS_SPELL(wait_until_any_vector, do_wait_until_any<T>)
PGAS_SPELL(wait_until_some_vector, do_wait_until_some<T>)
PGAS_SPELL(test_all, watch_all<Waiting::kTest>)
PGAS_SPELL(test_any, watch_any<Waiting::kTest>)
PGAS_SPELL(test_some, watch_some<Waiting::kTest>)
PGAS_SPELL(test_all_vector, do_test_all<T>)
PGAS_SPELL(test_any_vector, do_test_any<T>)
PGAS_SPELL(test_some_vector, do_test_some<T>)

}  // namespace

PGAS_WAIT_CALLS(PGAS_DEFINE)

PGAS_ENTRY(uint64_t, shmem_signal_wait_until, (uint64_t * sig_addr, int cmp, uint64_t cmp_value)) {
  return watch_one(PGAS_CALL, Waiting::kWait, sig_addr, cmp, cmp_value, "sig_addr").second;
}

PGAS_ENTRY(uint64_t, shmem_signal_fetch, (const uint64_t* sig_addr)) {
  return with_job(PGAS_CALL, [&](Job&) {
    require_watchable("sig_addr", sig_addr, sizeof *sig_addr);
    const uint64_t value = load_acquire(sig_addr);
    debug::tell(&debug::RaceHooks::watched, sig_addr, sizeof *sig_addr);
    return value;
  });
}

}  // namespace pgas::api
