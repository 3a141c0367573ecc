#include "messages/waiting_calls.h"

#include "messages/messaging.h"

namespace pgas::test {
namespace {

using Step = WaitingCall::Step;
using Calls = std::vector<WaitingCall>;

void add_collectives(Calls& calls, int* source, int* dest) {
  const auto add = [&](const char* name, const Step& step) {
    calls.push_back({name, step, step, step});
  };
  add("barrier_all", shmem_barrier_all);
  add("sync_all", shmem_sync_all);
  add("team_sync", [] { shmem_team_sync(SHMEM_TEAM_WORLD); });
  add("broadcast", [=] { shmem_int_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, last_pe()); });
  add("sum_reduce", [=] { shmem_int_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1); });
  add("collect", [=] { shmem_int_collect(SHMEM_TEAM_WORLD, dest, source, 1); });
  add("alltoall", [=] { shmem_int_alltoall(SHMEM_TEAM_WORLD, dest, source, 1); });
  add("malloc", [] { shmem_free(shmem_malloc(8)); });
  add("team_split", [] { const Team team(Members::reversed()); });
}

void add_waits_on_memory(Calls& calls, uint64_t* flag) {
  constexpr int kEq = SHMEM_CMP_EQ;
  const auto add = [&](const char* name, const std::function<bool()>& is_set) {
    const Step wait = [=] {
      while (!is_set()) continue;
      *flag = 0;
    };
    calls.push_back({name, wait, [=] { shmem_uint64_atomic_set(flag, 1, 0); }});
  };
  static size_t index = 0;
  static uint64_t one = 1;
  add("wait_until", [=] { return shmem_uint64_wait_until(flag, kEq, 1), true; });
  add("wait_until_all", [=] { return shmem_uint64_wait_until_all(flag, 1, {}, kEq, 1), true; });
  add("wait_until_any", [=] { return shmem_uint64_wait_until_any(flag, 1, {}, kEq, 1) == 0; });
  add("wait_until_some_vector",
      [=] { return shmem_uint64_wait_until_some_vector(flag, 1, &index, {}, kEq, &one) == 1; });
  add("signal_wait_until", [=] { return shmem_signal_wait_until(flag, kEq, 1) == 1; });
  add("test", [=] { return shmem_uint64_test(flag, kEq, 1) == 1; });
  add("test_all", [=] { return shmem_uint64_test_all(flag, 1, {}, kEq, 1) == 1; });
  add("test_any_vector", [=] { return shmem_uint64_test_any_vector(flag, 1, {}, kEq, &one) == 0; });
  add("test_some", [=] { return shmem_uint64_test_some(flag, 1, &index, {}, kEq, 1) == 1; });
}

void add_locks(Calls& calls, long* lock) {
  const auto add = [&](const char* name, const Step& acquire) {
    const Step clear = [=] { shmem_clear_lock(lock); };
    calls.push_back({name, [=] { acquire(), clear(); }, clear, [] {}, acquire});
  };
  add("set_lock", [=] { shmem_set_lock(lock); });
  add("test_lock", [=] {
    while (shmem_test_lock(lock) != 0) continue;
  });
}

void add_message_calls(Calls& calls, pgas_channel channel) {
  const Step send = [=] { EXPECT_OK(pgas_send(channel, 0, 0, nullptr, 0)); };
  const Step receive = [=] { EXPECT_OK(pgas_recv(channel, last_pe(), 0, 0, nullptr, 0, nullptr)); };
  const auto add_for_request = [&](const char* name, pgas_status (*complete)(pgas_request*)) {
    const Step wait = [=] {
      pgas_request request = nullptr;
      EXPECT_OK(pgas_recv_nb(channel, last_pe(), 0, 0, nullptr, 0, &request));
      while (request != nullptr) EXPECT_GE(complete(&request), PGAS_OK);
    };
    calls.push_back({name, wait, send});
  };
  calls.push_back({"pgas_recv", receive, send});
  calls.push_back({"pgas_probe", [=] { await_message(channel, last_pe(), 0), receive(); }, send});
  calls.push_back({"pgas_progress", [=] { pgas_progress(channel, kForever), receive(); }, send});
  calls.push_back(
      {"pgas_send", [=] { EXPECT_OK(pgas_send(channel, last_pe(), 0, pattern(0), kLarge)); },
       [=] { EXPECT_EQ(pgas_recv(channel, 0, 0, 0, nullptr, 0, nullptr), PGAS_ERR_TRUNCATED); }});
  add_for_request("pgas_test", [](pgas_request* request) { return pgas_test(request, nullptr); });
  add_for_request("pgas_wait", [](pgas_request* request) { return pgas_wait(request, nullptr); });
  add_for_request("pgas_wait_any", [](pgas_request* request) {
    size_t index = 0;
    return pgas_wait_any(request, 1, &index, nullptr);
  });
}

}  // namespace

void for_each_waiting_call(const std::function<void(const WaitingCall&)>& body) {
  const Symmetric<int> source(Memory::kHeap, shmem_n_pes());
  const Symmetric<int> dest(Memory::kHeap, shmem_n_pes());
  const Symmetric<uint64_t> flag(Memory::kHeap);
  const Symmetric<long> lock(Memory::kHeap);
  const Channel channel;

  Calls calls;
  add_collectives(calls, source.data(), dest.data());
  add_waits_on_memory(calls, flag.data());
  add_locks(calls, lock.data());
  add_message_calls(calls, channel);
  for (const WaitingCall& call : calls) {
    SCOPED_TRACE(call.name);
    if (shmem_my_pe() == last_pe()) call.prepare();
    shmem_barrier_all();
    body(call);
    shmem_barrier_all();
  }
}

}  // namespace pgas::test
