// Random programs that are free of races, and a model of the standard that can tell. The model
// keeps sets of accesses, and has nothing in common with the detector's clocks.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <random>
#include <set>
#include <utility>
#include <vector>

namespace random_program {

constexpr int kPes = 3;
constexpr size_t kBytes = 600;  // Of each PE's array.
constexpr size_t kMostSteps = 60;

// The order of the steps is one in which they can run.
struct Step {
  enum Kind {
    // `pe` accesses the array of `other`.
    kLoad,
    kStore,
    kGet,
    kGetNbi,
    kPut,
    kPutSignal,
    kAdd,
    // Of `pe`, for the context. The last is for `other` alone.
    kFence,
    kQuiet,
    kPeQuiet,
    // `other` waits for `pe`. With kPolled the flag is on `pe`, and kSignalWait is for step
    // `start`.
    kFlagPut,
    kFlagAtomic,
    kPolled,
    kMessage,
    kLock,
    kSignalWait,
    // All PEs. The root is `pe`.
    kSync,
    kBarrier,
    kReduce,
    kBroadcast,
  };

  bool is_an_access() const { return kind <= kAdd; }
  bool writes() const { return kind == kStore || kind >= kPut; }
  bool is_remote_write() const { return kind >= kPut && kind <= kAdd; }

  Kind kind;
  int pe;
  int other = 0;
  int context = 0;  // 0 is the default one.
  size_t start = 0;
  size_t end = 0;
};
using Program = std::vector<Step>;

class Model {
 public:
  const Program& program() const { return steps_; }

  // An earlier access that `next` would race with, or -1.
  int rival_of(const Step& next) const {
    for (size_t index = 0; index < steps_.size() && next.is_an_access(); ++index) {
      const Step& it = steps_[index];
      const bool conflicts = it.is_an_access() && it.other == next.other && it.start < next.end &&
                             next.start < it.end && (it.writes() || next.writes()) &&
                             (it.kind != Step::kAdd || next.kind != Step::kAdd);
      const bool is_behind_a_fence = fenced_.contains(index) && next.is_remote_write() &&
                                     it.pe == next.pe && it.context == next.context;
      if (conflicts && !is_behind_a_fence && !known_to(next.pe).contains(index))
        return static_cast<int>(index);
    }
    return -1;
  }

  void add(const Step& step) {
    const size_t index = steps_.size();
    steps_.push_back(step);
    switch (step.kind) {
      case Step::kLoad:
      case Step::kStore:
      case Step::kGet:
        known_to(step.pe).insert(index);
        break;
      case Step::kGetNbi:
      case Step::kPut:
      case Step::kAdd:
        break;
      case Step::kPutSignal:
        behind_signal_[index] = arriving_with(step, step.other);
        behind_signal_[index].insert(index);
        break;
      case Step::kFence:
        collect(step, fenced_, [](const Step& it) { return it.is_remote_write(); });
        break;
      case Step::kQuiet:
        quiet(step.pe, step.context);
        break;
      case Step::kPeQuiet:
        collect(step, known_to(step.pe), [&](const Step& it) { return it.other == step.other; });
        break;
      case Step::kLock:
        quiet(step.pe, 0);
        [[fallthrough]];
      case Step::kFlagPut:
      case Step::kFlagAtomic:
      case Step::kMessage:
        known_to(step.other).merge(arriving_with(step, step.other));
        break;
      case Step::kPolled:
        known_to(step.other).merge(arriving_with(step, step.pe));
        break;
      case Step::kSignalWait:
        known_to(step.other).merge(Set(behind_signal_[step.start]));
        break;
      case Step::kBarrier:
        for (int pe = 0; pe < kPes; ++pe) quiet(pe, 0);
        [[fallthrough]];
      case Step::kSync:
      case Step::kReduce:
        for (const Set& each : known_) known_to(step.pe).merge(Set(each));
        [[fallthrough]];
      case Step::kBroadcast:
        for (Set& each : known_) each.merge(Set(known_to(step.pe)));
        break;
    }
  }

 private:
  using Set = std::set<size_t>;

  Set& known_to(int pe) { return known_[static_cast<size_t>(pe)]; }
  const Set& known_to(int pe) const { return known_[static_cast<size_t>(pe)]; }

  // Adds the accesses of the step's PE and context for which `wanted` holds.
  template <class Wanted>
  void collect(const Step& step, Set& set, Wanted wanted) const {
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& it = steps_[index];
      if (it.is_an_access() && it.pe == step.pe && it.context == step.context && wanted(it))
        set.insert(index);
    }
  }

  void quiet(int pe, int context) {
    collect({Step::kQuiet, pe, 0, context}, known_to(pe), [](const Step&) { return true; });
  }

  // What is complete for whoever sees the step's write at `owner`.
  Set arriving_with(const Step& step, int owner) const {
    Set set = known_to(step.pe);
    collect(step, set, [&](const Step& it) {
      return it.other == owner && fenced_.contains(static_cast<size_t>(&it - steps_.data()));
    });
    return set;
  }

  Program steps_;
  std::array<Set, kPes> known_;  // The accesses that are complete for each PE.
  Set fenced_;
  std::array<Set, kMostSteps> behind_signal_;
};

class Generator {
 public:
  Generator(unsigned seed, bool with_loads_and_stores)
      : random_(seed), first_kind_(with_loads_and_stores ? Step::kLoad : Step::kGet) {}

  // It tries random synchronization until each access is safe, so much of that is to no purpose.
  Program generate() {
    for (Step next = access(); model_.program().size() + 2 < kMostSteps;) {
      const int rival = model_.rival_of(next);
      if (rival >= 0) {
        synchronize(static_cast<size_t>(rival), next);
      } else {
        model_.add(std::exchange(next, access()));
      }
    }
    return model_.program();
  }

 private:
  int from_to(int first, int last) {
    return first + static_cast<int>(random_() % static_cast<unsigned>(last - first + 1));
  }
  Step::Kind kind(int first, int last) { return static_cast<Step::Kind>(from_to(first, last)); }

  Step access() {
    Step step{kind(first_kind_, Step::kAdd), from_to(0, kPes - 1)};
    const bool is_own = step.kind <= Step::kStore;
    step.other = is_own ? step.pe : (step.pe + from_to(1, kPes - 1)) % kPes;
    step.context = is_own ? 0 : from_to(0, 3) / 3;
    step.start = static_cast<size_t>(from_to(0, kBytes - 8));
    if (step.kind == Step::kAdd) step.start -= step.start % 8;
    step.end = std::min(
        kBytes, step.start + static_cast<size_t>(step.kind == Step::kAdd ? 8 : from_to(1, 300)));
    return step;
  }

  void synchronize(size_t index, const Step& next) {
    Step rival = model_.program()[index];
    if (rival.kind == Step::kPutSignal && from_to(0, 2) != 0) {
      model_.add({Step::kSignalWait, rival.pe, rival.other, 0, index});
      rival.pe = rival.other;  // The target passes on what it has learned.
    } else if (rival.kind >= Step::kGetNbi) {
      model_.add({kind(Step::kFence, Step::kPeQuiet), rival.pe, rival.other, rival.context});
    }
    if (rival.pe == next.pe) return;
    const Step::Kind how = from_to(0, 3) == 0 ? kind(Step::kSync, Step::kBroadcast)
                                              : kind(Step::kFlagPut, Step::kLock);
    model_.add({how, rival.pe, next.pe, how <= Step::kPolled ? rival.context : 0});
  }

  std::mt19937 random_;
  int first_kind_;
  Model model_;
};

// In the place of a removed step, so that the others keep their numbers. No access is in context 2.
constexpr Step kNothing{Step::kFence, 0, 0, 2};

inline bool has_a_race(const Program& program) {
  Model model;
  return std::ranges::any_of(program, [&](const Step& step) {
    const bool races = model.rival_of(step) >= 0;
    model.add(step);
    return races;
  });
}

}  // namespace random_program
