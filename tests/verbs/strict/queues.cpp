// Preloaded into a job, this makes any RDMA device as strict as hardware may be. It holds work
// requests back, so that their buffers are read late. It lets a write pass unfenced reads and
// atomics. It reports small limits, and aborts if a queue is overfilled.
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "core/os/thread.hpp"

namespace {

constexpr int kLargestCompletionQueue = 24;
constexpr int kLargestSendQueue = 16;
constexpr uint32_t kLargestInline = 64;

// Underneath, every request is signalled, so that completions can be put back in order.
constexpr int kRealCompletionQueue = 4096;
constexpr std::chrono::milliseconds kLongestHold{2};

template <auto& Function>
auto real(const char* name) {
  return reinterpret_cast<decltype(&Function)>(dlsym(RTLD_NEXT, name));
}

void require(bool condition, const char* breach) {
  if (condition) return;
  std::fprintf(stderr, "strict adapter: %s\n", breach);
  std::abort();
}

struct Request {
  ibv_send_wr work;
  ibv_sge buffer;
  std::vector<char> inline_copy;
  enum { kHeld, kPosted, kDone } state = kHeld;
  ibv_wc_status status = IBV_WC_SUCCESS;

  bool is_signalled() const { return (work.send_flags & IBV_SEND_SIGNALED) != 0; }
  bool is_fenced() const { return (work.send_flags & IBV_SEND_FENCE) != 0; }
  bool is_write() const { return work.opcode == IBV_WR_RDMA_WRITE || work.opcode == IBV_WR_SEND; }
};

struct QueuePair {
  ibv_qp_cap capacity;
  uint32_t longest_message;
  // A place is free only once a signalled completion at or after it has been polled.
  std::deque<Request> requests;
};

class Adapter {
 public:
  static Adapter& get() {
    static Adapter& adapter = *new Adapter;
    return adapter;
  }

  void add(ibv_cq* queue, int depth) {
    const std::lock_guard lock(mutex_);
    places_left_[queue] = depth;
    ibv_context_ops& operations = queue->context->ops;
    if (operations.post_send == post_send) return;
    real_ = operations;
    operations.post_send = post_send;
    operations.poll_cq = poll_cq;
    // Requests must move although the program makes no further call.
    pgas::start_thread("pgas/strict", [this] {
      while (true) {
        std::this_thread::sleep_for(kLongestHold);
        const std::lock_guard held(mutex_);
        for (auto& [handle, pair] : pairs_) release(handle, pair);
      }
    }).detach();
  }

  void add(ibv_qp* handle, const QueuePair& pair) {
    const std::lock_guard lock(mutex_);
    pairs_[handle] = pair;
  }

  void remove(ibv_qp* handle) {
    const std::lock_guard lock(mutex_);
    pairs_.erase(handle);
  }

 private:
  static int post_send(ibv_qp* handle, ibv_send_wr* work, ibv_send_wr** /*refused*/) {
    const std::lock_guard lock(get().mutex_);
    for (; work != nullptr; work = work->next) get().hold(handle, *work);
    return 0;
  }

  static int poll_cq(ibv_cq* queue, int most, ibv_wc* completions) {
    Adapter& self = get();
    const std::lock_guard lock(self.mutex_);
    const bool for_sends = std::ranges::any_of(
        self.pairs_, [&](const auto& entry) { return entry.first->send_cq == queue; });
    if (!for_sends) return self.real_.poll_cq(queue, most, completions);

    self.collect(queue);
    int count = 0;
    for (auto& [handle, pair] : self.pairs_) {
      if (self.random_() % 8 == 0) self.release(handle, pair);
      while (count < most && self.next_completion(handle, pair, completions[count])) ++count;
    }
    return count;
  }

  void hold(ibv_qp* handle, const ibv_send_wr& work) {
    QueuePair& pair = pairs_.at(handle);
    require(pair.requests.size() < pair.capacity.max_send_wr, "a send queue is overfull");
    require(work.num_sge <= 1, "a request has more buffers than its queue pair allows");
    // An adapter that is not atomic with the CPU would undo a store that came in between.
    static const bool only_fetches = std::getenv("TEST_ONLY_FETCHES_ZEROS") != nullptr;
    require(!only_fetches || work.opcode != IBV_WR_ATOMIC_CMP_AND_SWP ||
                work.wr.atomic.compare_add != 0,
            "a fetch writes its word back");
    pair.requests.push_back({work, work.num_sge > 0 ? *work.sg_list : ibv_sge{}, {}});
    Request& request = pair.requests.back();
    require(request.buffer.length <= pair.longest_message, "a message is above max_msg_sz");
    if (request.is_signalled()) {
      require(--places_left_.at(handle->send_cq) >= 0, "a completion queue could overrun");
    }
    if ((work.send_flags & IBV_SEND_INLINE) != 0) {
      require(request.buffer.length <= pair.capacity.max_inline_data, "too much is sent inline");
      const auto* start = reinterpret_cast<const char*>(request.buffer.addr);
      request.inline_copy.assign(start, start + request.buffer.length);
      request.buffer.addr = reinterpret_cast<uintptr_t>(request.inline_copy.data());
    }
  }

  // Writes keep their order, but go before the reads and atomics that no fence protects.
  void release(ibv_qp* handle, QueuePair& pair) {
    std::vector<Request*> passed;
    const auto post_passed = [&] {
      for (Request* request : std::exchange(passed, {})) post(handle, *request);
    };
    for (Request& request : pair.requests) {
      if (request.state != Request::kHeld) continue;
      if (request.is_fenced()) post_passed();
      request.is_write() ? post(handle, request) : passed.push_back(&request);
    }
    post_passed();
  }

  void post(ibv_qp* handle, Request& request) const {
    ibv_send_wr work = request.work;
    work.wr_id = reinterpret_cast<uintptr_t>(&request);
    work.next = nullptr;
    work.sg_list = &request.buffer;
    work.send_flags |= IBV_SEND_SIGNALED;
    ibv_send_wr* refused = nullptr;
    require(real_.post_send(handle, &work, &refused) == 0, "the device refused a request");
    request.state = Request::kPosted;
  }

  void collect(ibv_cq* queue) const {
    for (ibv_wc completion{}; real_.poll_cq(queue, 1, &completion) == 1;) {
      auto& request = *reinterpret_cast<Request*>(completion.wr_id);
      request.state = Request::kDone;
      request.status = completion.status;
    }
  }

  bool next_completion(ibv_qp* handle, QueuePair& pair, ibv_wc& completion) {
    const auto last = std::ranges::find_if(pair.requests, [](const Request& request) {
      return request.state != Request::kDone || request.is_signalled() ||
             request.status != IBV_WC_SUCCESS;
    });
    if (last == pair.requests.end() || last->state != Request::kDone) return false;
    completion = {};
    completion.wr_id = last->work.wr_id;
    completion.status = last->status;
    if (last->is_signalled()) ++places_left_.at(handle->send_cq);
    for (auto count = last - pair.requests.begin(); count >= 0; --count) pair.requests.pop_front();
    return true;
  }

  std::mutex mutex_;
  std::minstd_rand random_;
  ibv_context_ops real_{};
  std::map<ibv_cq*, int> places_left_;
  std::map<ibv_qp*, QueuePair> pairs_;
};

}  // namespace

int ibv_query_device(ibv_context* context, ibv_device_attr* limits) {
  const int error = real<ibv_query_device>("ibv_query_device")(context, limits);
  limits->max_cqe = kLargestCompletionQueue;
  limits->max_qp_wr = kLargestSendQueue;
  return error;
}

ibv_cq* ibv_create_cq(ibv_context* context, int depth, void* user, ibv_comp_channel* channel,
                      int vector) {
  require(depth <= kLargestCompletionQueue, "a completion queue is above the device's limit");
  ibv_cq* queue =
      real<ibv_create_cq>("ibv_create_cq")(context, kRealCompletionQueue, user, channel, vector);
  if (queue != nullptr) Adapter::get().add(queue, depth);
  return queue;
}

int rdma_create_qp(rdma_cm_id* id, ibv_pd* domain, ibv_qp_init_attr* attributes) {
  const ibv_qp_cap asked = attributes->cap;
  require(asked.max_send_wr <= kLargestSendQueue, "a send queue is above the device's limit");
  if (asked.max_inline_data > kLargestInline) {
    errno = EINVAL;
    return -1;
  }
  if (real<rdma_create_qp>("rdma_create_qp")(id, domain, attributes) != 0) return -1;
  attributes->cap = asked;
  ibv_port_attr port{};
  require(ibv_query_port(id->verbs, id->port_num, &port) == 0, "the port cannot be queried");
  Adapter::get().add(id->qp, {asked, port.max_msg_sz, {}});
  return 0;
}

void rdma_destroy_qp(rdma_cm_id* id) {
  Adapter::get().remove(id->qp);
  real<rdma_destroy_qp>("rdma_destroy_qp")(id);
}
