// What the calls of GCC's OpenMP runtime order. LLVM's runtime tells that itself, through Archer.
#include <dlfcn.h>

#include "debug/race/interception.hpp"
#include "debug/race/threads.hpp"

namespace pgas::debug::race {
namespace {

using enum Turn::Newcomer;
using Body = void(Word);

// The objects that have no address of their own.
enum Object : Word { kUnknownTeam = 1, kCritical, kAtomic, kFinishedTasks };

// It is on the stack of the thread that starts it.
struct Region {
  enum Part : Word { kFork, kJoin, kOrdered, kBarrier };

  Word reductions;  // The runtime looks for these in the first word of a region's data.
  Word function;
  Word data;
  unsigned sections;  // Of a combined construct.
};

// A thread's part in its innermost region.
struct Member {
  const Region* region = nullptr;
  unsigned sections = 0;
  unsigned sections_taken = 0;
};
constinit thread_local Member member;

Word part_of(const Region* region, Region::Part part) noexcept {
  return region != nullptr ? reinterpret_cast<Word>(region) + part : kUnknownTeam;
}

// ---- Parallel regions ----

void run_region(Word address) {
  const auto* region = reinterpret_cast<const Region*>(address);
  const Member outer = std::exchange(member, {region, region->sections});
  acquire_from(part_of(region, Region::kFork), kExpected);
  reinterpret_cast<Body*>(region->function)(region->data);
  release_to(part_of(region, Region::kJoin));
  member = outer;
}

Word start_region(Original original, Arguments arguments, Word reductions, unsigned sections) {
  if (!is_in_the_program()) return original(arguments);
  const Region region{reductions, arguments[0], arguments[1], sections};
  arguments[0] = reinterpret_cast<Word>(run_region);
  arguments[1] = reinterpret_cast<Word>(&region);
  expect_threads();
  release_to(part_of(&region, Region::kFork));
  const Word result = original(arguments);
  acquire_from(part_of(&region, Region::kJoin));
  acquire_from(kFinishedTasks);
  return result;
}

Word forks(Original original, Arguments arguments) {
  return start_region(original, arguments, 0, 0);
}

Word forks_with_reductions(Original original, Arguments arguments) {
  return start_region(original, arguments, *reinterpret_cast<const Word*>(arguments[1]), 0);
}

Word forks_sections(Original original, Arguments arguments) {
  return start_region(original, arguments, 0, static_cast<unsigned>(arguments[3]));
}

Word waits_at_a_barrier(Original original, Arguments arguments) {
  const AtBarrier waiting(part_of(member.region, Region::kBarrier));
  const Word result = original(arguments);
  acquire_from(kFinishedTasks);
  return result;
}

// ---- Sections ----

// The runtime lets a quick thread take all sections, which would hide their races with each other.
// So we deal them out in turn, as the standard allows.
Word next_section(Original original, Arguments arguments) {
  if (member.sections == 0) return original(arguments);
  const auto ask = [](const char* name) {
    return static_cast<unsigned>(reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, name))());
  };
  const unsigned next =
      1 + ask("omp_get_thread_num") + member.sections_taken++ * ask("omp_get_num_threads");
  return next <= member.sections ? next : 0;
}

Word starts_sections(Original original, Arguments arguments) {
  const Word first = original(arguments);
  if (member.region == nullptr) return first;
  member = {member.region, static_cast<unsigned>(arguments[0])};
  return member.sections != 0 ? next_section(original, arguments) : first;
}

// ---- Mutual exclusion ----

// With `kNamed`, the first argument names the object.
constexpr Word kNamed = 0;
constexpr Word kOfTheRegion = ~Word{0};

template <Word Which>
Word object_for(const Arguments& arguments) noexcept {
  if (Which == kOfTheRegion) return part_of(member.region, Region::kOrdered);
  return Which == kNamed ? arguments[0] : Which;
}

template <Word Which>
Word acquires(Original original, Arguments arguments) {
  const Word result = original(arguments);
  acquire_from(object_for<Which>(arguments));
  return result;
}

template <Word Which>
Word releases(Original original, Arguments arguments) {
  release_to(object_for<Which>(arguments));
  return original(arguments);
}

// ---- Tasks ----

// The runtime copies a task's data, so only its function can be replaced. Each construct gets a
// function of ours, which also names the object that its tasks follow.
constexpr size_t kMostConstructs = 256;
constinit std::array<std::atomic<Word>, kMostConstructs> task_functions{};
constinit std::array<std::atomic<bool>, kMostConstructs> has_dependences{};

[[gnu::noinline]] void run_task(size_t construct, Word data) {
  acquire_from(task_functions[construct], kExpected);
  if (has_dependences[construct]) acquire_from(kFinishedTasks);
  reinterpret_cast<Body*>(task_functions[construct].load())(data);
  release_to(kFinishedTasks);
}

constexpr auto kTaskEntries = []<size_t... Constructs>(std::index_sequence<Constructs...>) {
  return std::array<Body*, kMostConstructs>{[](Word data) { run_task(Constructs, data); }...};
}
(std::make_index_sequence<kMostConstructs>());

Word start_tasks(Original original, Arguments arguments, bool with_dependences) {
  for (size_t construct = 0; construct < kMostConstructs; ++construct) {
    Word function = 0;
    if (!task_functions[construct].compare_exchange_strong(function, arguments[0]) &&
        function != arguments[0]) {
      continue;
    }
    if (with_dependences) has_dependences[construct] = true;
    release_to(std::exchange(arguments[0], reinterpret_cast<Word>(kTaskEntries[construct])));
    return original(arguments);
  }
  take_turn_for_the_program([](Turn& turn) { turn.timelines().admit_a_stranger(turn.timeline()); });
  return original(arguments);
}

Word starts_a_task(Original original, Arguments arguments) {
  constexpr Word kDependFlag = 8;
  return start_tasks(original, arguments, (arguments[6] & kDependFlag) != 0);
}

Word runs_a_taskloop(Original original, Arguments arguments) {
  const Word result = start_tasks(original, arguments, false);
  acquire_from(kFinishedTasks);
  return result;
}

// The thread that executes `single copyprivate` comes to its barrier only in the second call.
Word starts_a_copying_single(Original original, Arguments arguments) {
  release_to(part_of(member.region, Region::kOrdered));
  return acquires<kOfTheRegion>(original, arguments);
}

constexpr auto kInterceptors = std::to_array<Interceptor>({
    {"GOMP_parallel", forks},
    {"GOMP_parallel_loop_static", forks},
    {"GOMP_parallel_loop_dynamic", forks},
    {"GOMP_parallel_loop_guided", forks},
    {"GOMP_parallel_loop_runtime", forks},
    {"GOMP_parallel_loop_nonmonotonic_dynamic", forks},
    {"GOMP_parallel_loop_nonmonotonic_guided", forks},
    {"GOMP_parallel_loop_nonmonotonic_runtime", forks},
    {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", forks},
    {"GOMP_parallel_reductions", forks_with_reductions},
    {"GOMP_parallel_sections", forks_sections},
    {"GOMP_barrier", waits_at_a_barrier},
    {"GOMP_barrier_cancel", waits_at_a_barrier},
    {"GOMP_loop_end", waits_at_a_barrier},
    {"GOMP_loop_end_cancel", waits_at_a_barrier},
    {"GOMP_sections_end", waits_at_a_barrier},
    {"GOMP_sections_end_cancel", waits_at_a_barrier},
    {"GOMP_sections_start", starts_sections},
    {"GOMP_sections2_start", starts_sections},
    {"GOMP_sections_next", next_section},
    {"GOMP_single_copy_start", starts_a_copying_single},
    {"GOMP_single_copy_end", releases<kOfTheRegion>},
    {"GOMP_ordered_start", acquires<kOfTheRegion>},
    {"GOMP_ordered_end", releases<kOfTheRegion>},
    {"GOMP_doacross_wait", acquires<kOfTheRegion>},
    {"GOMP_doacross_ull_wait", acquires<kOfTheRegion>},
    {"GOMP_doacross_post", releases<kOfTheRegion>},
    {"GOMP_doacross_ull_post", releases<kOfTheRegion>},
    {"GOMP_critical_start", acquires<kCritical>},
    {"GOMP_critical_end", releases<kCritical>},
    {"GOMP_critical_name_start", acquires<kNamed>},
    {"GOMP_critical_name_end", releases<kNamed>},
    {"GOMP_atomic_start", acquires<kAtomic>},
    {"GOMP_atomic_end", releases<kAtomic>},
    {"omp_set_lock", acquires<kNamed>},
    {"omp_set_lock_", acquires<kNamed>},
    {"omp_set_nest_lock", acquires<kNamed>},
    {"omp_set_nest_lock_", acquires<kNamed>},
    {"omp_test_lock", acquires<kNamed>},
    {"omp_test_lock_", acquires<kNamed>},
    {"omp_test_nest_lock", acquires<kNamed>},
    {"omp_test_nest_lock_", acquires<kNamed>},
    {"omp_unset_lock", releases<kNamed>},
    {"omp_unset_lock_", releases<kNamed>},
    {"omp_unset_nest_lock", releases<kNamed>},
    {"omp_unset_nest_lock_", releases<kNamed>},
    {"GOMP_task", starts_a_task},
    {"GOMP_taskloop", runs_a_taskloop},
    {"GOMP_taskloop_ull", runs_a_taskloop},
    {"GOMP_taskwait", acquires<kFinishedTasks>},
    {"GOMP_taskwait_depend", acquires<kFinishedTasks>},
    {"GOMP_taskgroup_end", acquires<kFinishedTasks>},
});

}  // namespace

std::span<const Interceptor> openmp_interceptors() { return kInterceptors; }

}  // namespace pgas::debug::race
