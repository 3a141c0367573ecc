// Ways for a job of three PEs to go wrong, or nearly. endings.sh says how each must end.
#include <dlfcn.h>

#include <iostream>
#include <map>
#include <pgas/pgas.hpp>

namespace {

bool chosen() { return pgas::my_pe() == 1; }

void boom() { throw std::runtime_error("boom"); }

void boom_among_collective_objects() {
  const pgas::symmetric<int> array(4);
  const pgas::per_pe<int> part;
  const pgas::team all = pgas::team::world().split(0);
  if (chosen()) boom();
}

void call_plugin() {
  void* plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
  reinterpret_cast<int (*)(int, int)>(dlsym(plugin, "ask_from_library"))(2, 0);
}

pgas::future<> wait_after_resuming() {
  co_await pgas::rpc(2, pgas::my_pe);
  pgas::rpc(2, pgas::my_pe).wait();
}

struct Unwritable {
  void serialize(auto& /*archive*/) const {
    if (chosen()) boom();
  }
};

const pgas::team world = pgas::team::world();

void ignore(const auto& /*result*/) {}

using Scenarios = std::map<std::string_view, void (*)()>;

// clang-format off

// PE 1 runs these, while the others wait in the job's destructor.
const Scenarios on_one_pe = {
    {"throw_a_number", [] { throw 7; }},
    {"terminate", [] { std::terminate(); }},
    {"throw_in_rpc", [] { pgas::rpc(2, boom).get(); }},
    {"throw_in_post", [] { pgas::post(2, boom); }},
    {"throw_in_posted_coroutine", [] { pgas::post(2, [] { return pgas::rpc(0, boom); }); }},
    {"drop_pending_error", [] { static_cast<void>(pgas::rpc(2, boom)); }},
    {"drop_ready_error", [] { pgas::rpc(2, boom).wait(); }},
    {"get_twice", [] { auto result = pgas::rpc(2, pgas::my_pe); result.get(); result.get(); }},
    {"then_of_nothing", [] { ignore(pgas::future<>().then(boom)); }},
    {"join_twice", [] { auto result = pgas::rpc(2, pgas::my_pe); pgas::when_all(result, result).get(); }},
    {"drop_joined_error", [] { ignore(pgas::when_all(pgas::rpc(2, boom)).then([] {})); }},
    {"wait_in_then", [] { pgas::rpc(2, [] {}).then([] { pgas::rpc(2, [] {}).get(); }).get(); }},
    {"wait_in_function", [] { pgas::post(2, [] { pgas::rpc(0, pgas::my_pe).get(); }); }},
    {"wait_after_resuming", [] { wait_after_resuming().get(); }},
    {"quiesce_in_function", [] { pgas::post(2, pgas::quiesce); }},
    {"bad_pe", [] { pgas::rpc(3, boom).get(); }},
    {"null_function", [] { pgas::post(2, static_cast<void (*)()>(nullptr)); }},
    {"null_ptr", [] { *pgas::ptr<int>() = 1; }},
    {"private_address", [] { int local = 0; pgas::ptr(&local, 1); }},
    {"no_member", [] { pgas::team().barrier(); }},
    {"no_member_gathers", [] { ignore(pgas::team().allgather(1)); }},
    {"library_on_one_pe", call_plugin},
};

const Scenarios on_all_pes = {
    {"uncaught", boom_among_collective_objects},
    {"caught_inside_the_job", [] {
       try { boom_among_collective_objects(); } catch (const std::exception&) { pgas::quiesce(); }
     }},
    {"message_after_unwinding", [] {
       try {
         const pgas::per_pe<int> part;
         if (chosen()) part.post(1, [](int&) {}), boom();
       } catch (const std::exception&) {
         static int never;
         shmem_int_wait_until(&never, SHMEM_CMP_NE, 0);
       }
     }},
    {"throw_in_operator", [] {
       static_cast<void>(pgas::team::world().reduce(1, [](int, int) { boom(); return 0; }));
     }},
    {"throw_in_scan", [] {
       ignore(world.inclusive_scan(1, [](int, int) { if (chosen()) boom(); return 0; }));
     }},
    {"throw_in_serialize", [] {
       try { ignore(world.broadcast(Unwritable(), 1)); } catch (const std::exception&) {}
     }},
    {"throw_in_deserialize", [] { ignore(world.broadcast(Unwritable(), 0)); }},
    {"bad_root", [] { ignore(world.gather(1, 3)); }},
    {"few_to_scatter", [] { ignore(world.scatter(std::vector{1, 2}, 1)); }},
    {"many_to_exchange", [] { ignore(world.all_to_all(std::vector<int>(chosen() ? 4 : 3))); }},
    {"all_receive", [] {
       if (pgas::my_pe() == 0) ignore(world.gather(1, 0)); else ignore(world.scatter(std::vector{1}, 0));
     }},
    {"different_roots", [] { ignore(world.gather(1, chosen() ? 1 : 0)); }},
    {"different_values", [] { if (chosen()) ignore(world.allgather(1.F)); else ignore(world.allgather(1)); }},
    {"barrier_or_gather", [] { if (chosen()) world.barrier(); else ignore(world.gather(1, 0)); }},
    {"different_operands", [] { if (chosen()) ignore(world.reduce(1.F)); else ignore(world.reduce(1)); }},
    {"absent_member", [] { if (chosen()) shmem_barrier_all(); else ignore(world.allgather(1)); }},
    {"early_return", [] { if (!chosen()) static_cast<void>(pgas::team::world().reduce(1)); }},
    {"different_sizes", [] { const pgas::symmetric<char> array(chosen() ? 0 : 8); }},
    {"different_types", [] { if (chosen()) pgas::per_pe<int>(); else pgas::per_pe<char>(); }},
    {"different_orders", [] {
       std::optional<pgas::per_pe<int>> first(0), second(0);
       (chosen() ? first : second).reset();
     }},
    {"bad_pe_of_symmetric", [] { pgas::symmetric<int>(1).on(chosen() ? -1 : 0); }},
    {"too_many_objects", [] { const std::vector<pgas::per_pe<int>> objects(4097); }},
    {"global_exit", [] {
       static const pgas::per_pe<int> part;
       static const pgas::symmetric<int> array(1);
       if (chosen()) shmem_global_exit(5);
       pgas::quiesce();
     }},
};

const Scenarios without_a_job = {
    {"no_job", [] { pgas::post(0, boom); }},
    {"caught_outside_the_job", [] {
       try {
         const pgas::job job;
         boom_among_collective_objects();
       } catch (const std::exception& error) {
         std::cerr << "caught " << error.what() << '\n';
         std::exit(3);
       }
     }},
    {"caught_before_finalize", [] {
       shmem_init();
       try {
         const pgas::job job;
         if (chosen()) boom();
       } catch (const std::exception&) {}
       shmem_finalize();
     }},
    {"caught_and_ignored", [] {
       try {
         const pgas::job job;
         if (chosen()) boom();
       } catch (const std::exception&) {}
     }},
    {"two_jobs", [] {
       pgas::symmetric<int> survivor;
       pgas::buffer<int> local_survivor;
       for (int round = 0; round < 2; ++round) {
         const pgas::job job;
         survivor = pgas::symmetric<int>(1, round);
         local_survivor = pgas::buffer<int>(1);
         if (pgas::rpc(0, [](pgas::ptr<int> p) -> int { return *p; }, survivor.on(2)).get() != round) boom();
       }
     }},
    {"static_job", [] {
       static const pgas::job job;
       static const pgas::per_pe<int> part;
       part.post(0, [](int& count) { if (++count == 3) std::cerr << "all arrived\n"; });
     }},
};

// clang-format on

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view name = argv[1];
  if (without_a_job.contains(name)) {
    without_a_job.at(name)();
    return 0;
  }
  const pgas::job job;
  if (on_all_pes.contains(name)) {
    on_all_pes.at(name)();
  } else if (chosen()) {
    on_one_pe.at(name)();
  }
}
