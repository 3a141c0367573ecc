// The strict adapter's queues. It holds work requests back, so that their buffers are read late. It
// lets a write pass unfenced reads and atomics, and completes some short writes before they land.
// It aborts if a queue is overfilled.
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "core/bytes.hpp"
#include "core/os/thread.hpp"
#include "shim.hpp"

using strict::count;
using strict::option;
using strict::real;
using strict::require;

namespace {

// Underneath, every request is signalled, so that completions can be put back in order.
constexpr int kRealCompletionQueue = 4096;
constexpr std::chrono::milliseconds kLongestHold{2};

// Late writes need room of their own in the real send queue, where they go inline.
constexpr uint32_t kMostLateWrites = 32;
constexpr uint32_t kLongestLateWrite = 64;

struct Request {
  ibv_send_wr work;
  ibv_sge buffer;
  std::vector<char> inline_copy;
  enum { kHeld, kPosted, kDone } state = kHeld;
  ibv_wc_status status = IBV_WC_SUCCESS;
  uint64_t number = 0;

  // From then on the caller's buffer is not read.
  void copy_data() {
    const auto* start = reinterpret_cast<const char*>(buffer.addr);
    inline_copy = std::vector(start, start + buffer.length);
    buffer.addr = reinterpret_cast<uintptr_t>(inline_copy.data());
    work.send_flags |= IBV_SEND_INLINE;
  }

  bool is_signalled() const { return (work.send_flags & IBV_SEND_SIGNALED) != 0; }
  bool is_fenced() const { return (work.send_flags & IBV_SEND_FENCE) != 0; }
  bool is_write() const { return work.opcode == IBV_WR_RDMA_WRITE || work.opcode == IBV_WR_SEND; }
};

struct QueuePair {
  ibv_qp_cap capacity;
  uint32_t longest_message;
  // A place is free only once a signalled completion at or after it has been polled.
  std::deque<Request> requests{};
  uint64_t retired = 0;  // The number of the first of those.
  // Copies of writes that count as complete. They stay until they really are.
  std::list<Request> late{};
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
        for (auto& [handle, pair] : pairs_) {
          land(handle, pair, [this](const Request&) { return !reorders_ || random_() % 2 == 0; });
          release(handle, pair);
        }
      }
    }).detach();
  }

  void add(ibv_qp* handle, const QueuePair& pair) {
    const std::lock_guard lock(mutex_);
    pairs_[handle] = pair;
    reorders_ = option("reorder").has_value();
  }

  size_t pairs() {
    const std::lock_guard lock(mutex_);
    return pairs_.size();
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
    int found = 0;
    for (auto& [handle, pair] : self.pairs_) {
      pair.late.remove_if([](const Request& write) { return write.state == Request::kDone; });
      if (self.random_() % 8 == 0) self.release(handle, pair);
      while (found < most && self.next_completion(handle, pair, completions[found])) ++found;
    }
    return found;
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
    request.number = pair.retired + pair.requests.size() - 1;
    if (work.opcode == IBV_WR_RDMA_READ) count("reads");
    if (work.opcode == IBV_WR_RDMA_WRITE) {
      count(work.num_sge == 0 ? "empty_writes" : "writes");
    } else {
      // The target's adapter has the writes whose completions were seen, and this cannot pass them.
      land(handle, pair, [&](const Request& write) { return write.number < pair.retired; });
    }
    require(request.buffer.length <= pair.longest_message, "a message is above max_msg_sz");
    if (request.is_signalled()) {
      require(--places_left_.at(handle->send_cq) >= 0, "a completion queue could overrun");
    }
    if ((work.send_flags & IBV_SEND_INLINE) != 0) {
      require(request.buffer.length <= pair.capacity.max_inline_data, "too much is sent inline");
      request.copy_data();
    }
  }

  // Writes go before the reads and atomics that no fence protects. If the adapter reorders, some
  // RDMA writes stay behind instead, and anything may pass them.
  void release(ibv_qp* handle, QueuePair& pair) {
    // Relaxed ordering is the target's affair, but all PEs of a test have the same settings.
    reorders_ = reorders_ || count("relaxed_windows", 0) > 0;
    const auto post_in_order = [&](Request& request) {
      if (!reorders_) land(handle, pair, [](const Request&) { return true; });
      post(handle, request);
    };
    std::vector<Request*> passed;
    const auto post_passed = [&] {
      for (Request* request : std::exchange(passed, {})) post_in_order(*request);
    };
    for (Request& request : pair.requests) {
      if (request.state != Request::kHeld) continue;
      if (request.is_fenced()) post_passed();
      if (request.work.opcode == IBV_WR_RDMA_WRITE && random_() % 2 == 0) {
        if (make_late(pair, request) || reorders_) continue;
      }
      request.is_write() ? post_in_order(request) : passed.push_back(&request);
    }
    post_passed();
  }

  static bool make_late(QueuePair& pair, Request& write) {
    if (write.buffer.length == 0 || write.buffer.length > kLongestLateWrite ||
        pair.late.size() == kMostLateWrites) {
      return false;
    }
    pair.late.emplace_back(write).copy_data();
    write.state = Request::kDone;
    count("late_writes");
    return true;
  }

  template <class IsDue>
  void land(ibv_qp* handle, QueuePair& pair, IsDue is_due) const {
    for (Request& write : pair.late) {
      if (write.state == Request::kHeld && is_due(write)) post(handle, write);
    }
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
    const uint64_t end = last->number + 1;
    for (; pair.retired < end; ++pair.retired) pair.requests.pop_front();
    return true;
  }

  std::mutex mutex_;
  std::minstd_rand random_;
  bool reorders_ = false;
  ibv_context_ops real_{};
  std::map<ibv_cq*, int> places_left_;
  std::map<ibv_qp*, QueuePair> pairs_;
};

// What mlx5 would pin: see mlx5_calc_sq_size in rdma-core.
long send_queue_bytes(const ibv_qp_init_attr_ex& attributes) {
  const bool is_lean = (attributes.comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != 0 &&
                       (attributes.send_ops_flags & IBV_QP_EX_WITH_BIND_MW) == 0;
  const size_t request =
      (is_lean ? 48 : 192) + pgas::round_up(4 + attributes.cap.max_inline_data, 16);
  return static_cast<long>(std::bit_ceil(pgas::round_up(request, 64) * attributes.cap.max_send_wr));
}

bool has_all_its_pairs() {
  const std::optional<int> limit = option("max_qp");
  return limit && std::cmp_greater_equal(Adapter::get().pairs(),
                                         *limit / std::stoi(std::getenv("OSHRUN_NPES")));
}

}  // namespace

ibv_cq* ibv_create_cq(ibv_context* context, int depth, void* user, ibv_comp_channel* channel,
                      int vector) {
  require(depth <= strict::kLargestCompletionQueue,
          "a completion queue is above the device's limit");
  require(vector >= 0 && vector < context->num_comp_vectors, "there is no such completion vector");
  strict::note("vector", vector);
  ibv_cq* queue =
      real<ibv_create_cq>("ibv_create_cq")(context, kRealCompletionQueue, user, channel, 0);
  if (queue != nullptr) Adapter::get().add(queue, depth);
  return queue;
}

int rdma_create_qp_ex(rdma_cm_id* id, ibv_qp_init_attr_ex* qp_init_attr) {
  const ibv_qp_cap asked = qp_init_attr->cap;
  require(std::cmp_less_equal(asked.max_send_wr, strict::largest_send_queue()),
          "a send queue is above the device's limit");
  const bool is_too_wide = std::cmp_greater(asked.max_inline_data, option("inline").value_or(64));
  if (is_too_wide || has_all_its_pairs()) {
    errno = is_too_wide ? EINVAL : ENOMEM;
    return -1;
  }
  ibv_qp_init_attr_ex roomier = *qp_init_attr;
  roomier.cap.max_send_wr += kMostLateWrites;
  roomier.cap.max_inline_data = std::max(asked.max_inline_data, kLongestLateWrite);
  if (real<rdma_create_qp_ex>("rdma_create_qp_ex")(id, &roomier) != 0) return -1;
  strict::note("inline", asked.max_inline_data);
  strict::note("send_queue_bytes", send_queue_bytes(*qp_init_attr));
  ibv_port_attr port{};
  require(ibv_query_port(id->verbs, id->port_num, &port) == 0, "the port cannot be queried");
  Adapter::get().add(id->qp, {asked, port.max_msg_sz});
  return 0;
}

void rdma_destroy_qp(rdma_cm_id* id) {
  Adapter::get().remove(id->qp);
  real<rdma_destroy_qp>("rdma_destroy_qp")(id);
}
