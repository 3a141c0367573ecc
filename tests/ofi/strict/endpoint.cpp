// An endpoint and its completion queue. They check each operation, refuse some with FI_EAGAIN, and
// hold others back, so that later ones pass them. A held operation reads its buffer only as it
// leaves.
#include <poll.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <random>
#include <unordered_set>

#include "objects.hpp"

namespace strict {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kLongestDelay = 200us;
// For a write whose completion does not say that it is visible.
constexpr auto kLateness = 5ms;
constexpr auto kTimeToSuspectDeath = 100ms;
constexpr std::byte kScribble{0xA5};

struct Operation {
  void* context = nullptr;  // The driver's. Null if it expects no completion, or has had it.
  fi_addr_t peer = FI_ADDR_UNSPEC;
  std::vector<std::byte> copy{};  // Of a buffer that is the driver's again.
  std::function<ssize_t(Operation&)> start{};
  Clock::time_point due{};
  std::list<Operation>::iterator position{};
};

struct Queue : fid_cq {
  Domain* domain = nullptr;
  fid_cq* real = nullptr;
  size_t size = 0;
  int epoll = -1;  // Has the real descriptor and the timer, which is for the held operations.
  int timer = -1;
  fid_ep* real_endpoint = nullptr;
  const Peers* peers = nullptr;
  std::list<Operation> held;
  std::list<Operation> started;
  std::unordered_set<void*> contexts;
  std::deque<fi_cq_msg_entry> completions;
  std::deque<fi_cq_err_entry> errors;
  std::minstd_rand random{static_cast<unsigned>(getpid())};
};

struct Endpoint : fid_ep {
  Domain* domain = nullptr;
  fid_ep* real = nullptr;
  Queue* queue = nullptr;
  const Peers* peers = nullptr;
};

Queue& queue_of(fid_ep* endpoint) { return *static_cast<Endpoint*>(endpoint)->queue; }

// ---- The rules ----

void check_buffer(const Queue& queue, const void* start, size_t bytes, void* descriptor,
                  uint64_t access) {
  require(bytes <= kMaxTransfer, "a transfer of {} bytes exceeds max_msg_size", bytes);
  require(descriptor != nullptr || (profile().mr_mode & FI_MR_LOCAL) == 0,
          "a buffer lacks the descriptor that FI_MR_LOCAL demands");
  if (descriptor == nullptr) return;
  const Region& region = *static_cast<Region*>(descriptor);
  const auto* first = static_cast<const std::byte*>(start);
  require(region.real != nullptr, "a region is used before it is bound and enabled");
  require(region.domain == queue.domain, "a descriptor is of another endpoint's domain");
  require(
      first >= region.bytes.data() && first + bytes <= region.bytes.data() + region.bytes.size(),
      "a buffer lies outside the region of its descriptor");
  require((region.access & access) != 0, "a region was not registered for this use");
}

void check_parts(size_t count) { require(count == 1, "{} buffers exceed iov_limit", count); }

// Returns the real key. The tcp provider itself refuses an offset in place of an address.
uint64_t check_target(uint64_t address, uint64_t key) {
  const bool is_offset = address < uint64_t{1} << 36;
  require(is_offset || (profile().mr_mode & FI_MR_VIRT_ADDR) != 0,
          "a remote address is virtual, with no FI_MR_VIRT_ADDR");
  if ((profile().mr_mode & FI_MR_PROV_KEY) == 0) return key;
  require(key >> 32 == kKeyMark >> 32, "the key {:#x} is not one of the provider's", key);
  return key & ~kKeyMark;
}

std::span<std::byte> providers_part(void* context) {
  return {static_cast<std::byte*>(context), profile().mode != 0 ? sizeof(fi_context2) : 0};
}

void take_context(Queue& queue, void* context) {
  require(queue.contexts.insert(context).second, "a context is posted twice");
  require(queue.contexts.size() <= queue.size, "the completion queue may overflow");
  std::ranges::fill(providers_part(context), kScribble);
}

void give_back_context(Queue& queue, void* context) {
  require(std::ranges::all_of(providers_part(context), [](auto it) { return it == kScribble; }),
          "the driver has written to the provider's part of a context");
  queue.contexts.erase(context);
}

// ---- Holding back ----

bool refuses(Queue& queue) { return queue.random() % 16 == 0; }

// The tcp provider would only go on answering FI_EAGAIN, where a NIC reports an error.
bool has_died(const Queue& queue, fi_addr_t peer) {
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, queue.peers->processes[peer], 0));
  if (process < 0) return errno == ESRCH;
  pollfd end{process, POLLIN, 0};
  const bool has_ended = poll(&end, 1, 0) == 1;
  close(process);
  return has_ended;
}

void fail(Queue& queue, void* context, int error) {
  queue.errors.emplace_back().op_context = context;
  queue.errors.back().err = error;
}

void set_timer(const Queue& queue) {
  const bool has_work = !queue.held.empty() || !queue.completions.empty() || !queue.errors.empty();
  const itimerspec once{{}, {0, has_work ? std::chrono::nanoseconds(kLongestDelay).count() : 0}};
  if (queue.timer >= 0) timerfd_settime(queue.timer, 0, &once, nullptr);
}

void start_due(Queue& queue) {
  const Clock::time_point now = Clock::now();
  for (auto next = queue.held.begin(); next != queue.held.end();) {
    Operation& operation = *next++;
    if (now < operation.due) continue;
    const ssize_t status = operation.start(operation);
    if (status == 0) {
      queue.started.splice(queue.started.end(), queue.held, operation.position);
    } else if (status != -FI_EAGAIN ||
               (now > operation.due + kTimeToSuspectDeath && has_died(queue, operation.peer))) {
      fail(queue, operation.context, FI_EHOSTUNREACH);
      queue.held.erase(operation.position);
    }
  }
}

// With no delay it starts at once, or is refused.
ssize_t post(Queue& queue, Operation wanted, Clock::duration delay) {
  if (refuses(queue)) return -FI_EAGAIN;
  const bool is_held = delay != 0s;
  std::list<Operation>& list = is_held ? queue.held : queue.started;
  Operation& operation = list.emplace_back(std::move(wanted));
  operation.position = std::prev(list.end());
  operation.due = Clock::now() + delay;
  if (const ssize_t status = is_held ? 0 : operation.start(operation); status != 0) {
    const bool is_lost = operation.peer != FI_ADDR_UNSPEC && has_died(queue, operation.peer);
    list.pop_back();
    return is_lost ? -FI_EHOSTUNREACH : status;
  }
  if (operation.context != nullptr) take_context(queue, operation.context);
  if (is_held && queue.held.size() == 1) set_timer(queue);
  return 0;
}

Clock::duration some_delay(Queue& queue) {
  if (profile().keeps_order || queue.random() % 2 == 0) return 0s;
  return 1us + queue.random() % kLongestDelay.count() * 1us;
}

// ---- Operations ----

std::vector<std::byte> copy_of(const iovec& buffer) {
  const auto* first = static_cast<const std::byte*>(buffer.iov_base);
  return {first, first + buffer.iov_len};
}

ssize_t receive(fid_ep* endpoint, void* buffer, size_t bytes, void* descriptor, fi_addr_t from,
                void* context) {
  Queue& queue = queue_of(endpoint);
  check_buffer(queue, buffer, bytes, descriptor, FI_RECV);
  const auto start = [=, real = queue.real_endpoint](Operation& it) {
    return fi_recv(real, buffer, bytes, nullptr, from, &it);
  };
  return post(queue, {.context = context, .start = start}, 0s);
}

ssize_t inject(fid_ep* endpoint, const void* buffer, size_t bytes, fi_addr_t peer) {
  Queue& queue = queue_of(endpoint);
  require(bytes <= profile().inject_size, "{} bytes exceed inject_size", bytes);
  const auto start = [real = queue.real_endpoint](Operation& it) {
    return fi_send(real, it.copy.data(), it.copy.size(), nullptr, it.peer, &it);
  };
  if (has_quirk("stranger")) {
    post(queue, {.peer = peer, .copy = std::vector(bytes, kScribble), .start = start}, 0s);
  }
  return post(queue,
              {.peer = peer, .copy = copy_of({const_cast<void*>(buffer), bytes}), .start = start},
              0s);
}

ssize_t send(fid_ep* endpoint, const fi_msg* message, uint64_t /*flags*/) {
  Queue& queue = queue_of(endpoint);
  check_parts(message->iov_count);
  const iovec local = *message->msg_iov;
  check_buffer(queue, local.iov_base, local.iov_len, *message->desc, FI_SEND);
  const auto start = [=, real = queue.real_endpoint](Operation& it) {
    return fi_send(real, local.iov_base, local.iov_len, nullptr, it.peer, &it);
  };
  return post(queue, {.context = message->context, .peer = message->addr, .start = start},
              some_delay(queue));
}

Operation transfer(Queue& queue, const fi_msg_rma& message, uint64_t access) {
  check_parts(message.iov_count);
  const iovec local = *message.msg_iov;
  check_buffer(queue, local.iov_base, local.iov_len, *message.desc, access);
  fi_rma_iov remote = *message.rma_iov;
  remote.key = check_target(remote.addr, remote.key);
  const auto start = [=, real = queue.real_endpoint](Operation& it) {
    const iovec here = it.copy.empty() ? local : iovec{it.copy.data(), it.copy.size()};
    void* descriptor = nullptr;
    const fi_msg_rma whole{&here, &descriptor, 1, it.peer, &remote, 1, &it, 0};
    return access == FI_READ ? fi_readmsg(real, &whole, FI_COMPLETION)
                             : fi_writemsg(real, &whole, FI_COMPLETION | FI_DELIVERY_COMPLETE);
  };
  return {.context = message.context, .peer = message.addr, .start = start};
}

ssize_t read(fid_ep* endpoint, const fi_msg_rma* message, uint64_t /*flags*/) {
  Queue& queue = queue_of(endpoint);
  return post(queue, transfer(queue, *message, FI_READ), some_delay(queue));
}

ssize_t write(fid_ep* endpoint, const fi_msg_rma* message, uint64_t flags) {
  Queue& queue = queue_of(endpoint);
  Operation operation = transfer(queue, *message, FI_WRITE);
  if ((flags & FI_DELIVERY_COMPLETE) != 0) return post(queue, operation, some_delay(queue));
  operation.context = nullptr;
  operation.copy = copy_of(*message->msg_iov);
  const ssize_t status = post(queue, operation, kLateness);
  if (status != 0) return status;
  take_context(queue, message->context);
  queue.completions.push_back({message->context, FI_WRITE, 0});
  return 0;
}

// `expected` is null for a fetch-and-add.
ssize_t atomic(fid_ep* endpoint, const fi_msg_atomic* message, const fi_ioc* expected,
               void** /*of_expected*/, size_t /*expected_count*/, fi_ioc* result, void** of_result,
               size_t /*result_count*/, uint64_t /*flags*/) {
  Queue& queue = queue_of(endpoint);
  require(profile().has_native_atomics, "the driver uses atomics that are only emulated");
  check_buffer(queue, message->msg_iov->addr, sizeof(uint64_t), *message->desc, FI_WRITE);
  check_buffer(queue, result->addr, sizeof(uint64_t), *of_result, FI_READ);
  const uint64_t address = message->rma_iov->addr;
  const uint64_t key = check_target(address, message->rma_iov->key);
  const auto start = [=, real = queue.real_endpoint, operand = message->msg_iov->addr,
                      compared = expected != nullptr ? expected->addr : nullptr,
                      fetched = result->addr, op = message->op](Operation& it) {
    return compared == nullptr
               ? fi_fetch_atomic(real, operand, 1, nullptr, fetched, nullptr, it.peer, address, key,
                                 FI_UINT64, op, &it)
               : fi_compare_atomic(real, operand, 1, nullptr, compared, nullptr, fetched, nullptr,
                                   it.peer, address, key, FI_UINT64, op, &it);
  };
  return post(queue, {.context = message->context, .peer = message->addr, .start = start},
              some_delay(queue));
}

// ---- Completions ----

// Takes the context that the real provider reports, and returns the driver's.
void* finish(Queue& queue, void* real_context) {
  if (real_context == nullptr) return nullptr;
  const Operation& operation = *static_cast<Operation*>(real_context);
  void* context = operation.context;
  queue.started.erase(operation.position);
  return context;
}

void collect(Queue& queue) {
  std::array<fi_cq_msg_entry, 64> batch{};
  ssize_t count = 0;
  while ((count = fi_cq_read(queue.real, batch.data(), batch.size())) > 0) {
    for (fi_cq_msg_entry& entry : std::span(batch).first(static_cast<size_t>(count))) {
      entry.op_context = finish(queue, entry.op_context);
      if (entry.op_context != nullptr) queue.completions.push_back(entry);
    }
  }
  if (fi_cq_err_entry error{}; count == -FI_EAVAIL && fi_cq_readerr(queue.real, &error, 0) == 1) {
    fail(queue, finish(queue, error.op_context), error.err);
  }
}

ssize_t read_queue(fid_cq* own, void* entries, size_t most) {
  auto& queue = *static_cast<Queue*>(own);
  start_due(queue);
  collect(queue);
  if (!queue.errors.empty()) return -FI_EAVAIL;
  const std::span taken(static_cast<fi_cq_msg_entry*>(entries),
                        std::min(most, queue.completions.size()));
  for (fi_cq_msg_entry& entry : taken) {
    entry = queue.completions.front();
    queue.completions.pop_front();
    give_back_context(queue, entry.op_context);
  }
  if (!profile().keeps_order) std::ranges::shuffle(taken, queue.random);
  return taken.empty() ? -FI_EAGAIN : std::ssize(taken);
}

ssize_t read_error(fid_cq* own, fi_cq_err_entry* entry, uint64_t /*flags*/) {
  auto& queue = *static_cast<Queue*>(own);
  *entry = queue.errors.front();
  queue.errors.pop_front();
  queue.contexts.erase(entry->op_context);
  return 1;
}

void fill_queue_ops(fi_ops& ops) {
  ops.close = [](fid* handle) {
    const Queue* queue = &object_of<Queue, fid_cq>(handle);
    for (const int descriptor : {queue->epoll, queue->timer}) close(descriptor);
    const int status = fi_close(&queue->real->fid);
    delete queue;
    return status;
  };
  ops.control = [](fid* handle, int /*command*/, void* descriptor) {
    *static_cast<int*>(descriptor) = object_of<Queue, fid_cq>(handle).epoll;
    return 0;
  };
}

void fill_endpoint_ops(fi_ops& ops) {
  ops.close = [](fid* handle) {
    const Endpoint* endpoint = &object_of<Endpoint, fid_ep>(handle);
    require(endpoint->domain->bound_regions == 0, "an endpoint is closed before its regions");
    const int status = fi_close(&endpoint->real->fid);
    delete endpoint;
    return status;
  };
  ops.bind = [](fid* handle, fid* other, uint64_t flags) {
    auto& endpoint = object_of<Endpoint, fid_ep>(handle);
    if (other->fclass == FI_CLASS_CQ) {
      endpoint.queue = &object_of<Queue, fid_cq>(other);
      return fi_ep_bind(endpoint.real, &endpoint.queue->real->fid, flags);
    }
    endpoint.peers = &object_of<Peers, fid_av>(other);
    return fi_ep_bind(endpoint.real, &endpoint.peers->real->fid, flags);
  };
  ops.control = [](fid* handle, int /*command*/, void* /*argument*/) {
    const auto& endpoint = object_of<Endpoint, fid_ep>(handle);
    endpoint.queue->real_endpoint = endpoint.real;
    endpoint.queue->peers = endpoint.peers;
    return fi_enable(endpoint.real);
  };
}

int give_name(fid* handle, void* address, size_t* bytes) {
  Name name{{}, getpid()};
  size_t real_bytes = name.real.size();
  const int status =
      fi_getname(&object_of<Endpoint, fid_ep>(handle).real->fid, name.real.data(), &real_bytes);
  std::memcpy(address, &name, *bytes = sizeof name);
  return status;
}

}  // namespace

int open_queue(fid_domain* domain, fi_cq_attr* attributes, fid_cq** made, void* context) {
  const bool waits = attributes->wait_obj != FI_WAIT_NONE;
  if (waits && !profile().has_wait_descriptor) return -FI_ENOSYS;
  auto* queue = new Queue();
  *made = queue;
  queue->fid.fclass = FI_CLASS_CQ;
  queue->fid.ops = table<fi_ops>([](fi_ops& ops) { fill_queue_ops(ops); });
  queue->ops = table<fi_ops_cq>([](fi_ops_cq& ops) {
    ops.read = read_queue;
    ops.readerr = read_error;
  });
  queue->domain = static_cast<Domain*>(domain);
  queue->size = attributes->size;
  const int status = fi_cq_open(queue->domain->real, attributes, &queue->real, context);
  if (status != 0 || !waits) return status;

  queue->epoll = epoll_create1(EPOLL_CLOEXEC);
  queue->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  int real = -1;
  fi_control(&queue->real->fid, FI_GETWAIT, &real);
  epoll_event readable{EPOLLIN, {}};
  if (!has_quirk("silent_descriptor")) epoll_ctl(queue->epoll, EPOLL_CTL_ADD, real, &readable);
  return epoll_ctl(queue->epoll, EPOLL_CTL_ADD, queue->timer, &readable) == 0 ? 0 : -FI_EMFILE;
}

int try_wait(fid_fabric* real_fabric, fid* queue) {
  auto& own = object_of<Queue, fid_cq>(queue);
  require(own.epoll >= 0, "fi_trywait is called for a queue with no wait object");
  set_timer(own);
  fid* real = &own.real->fid;
  return own.completions.empty() ? fi_trywait(real_fabric, &real, 1) : -FI_EAGAIN;
}

int open_endpoint(fid_domain* domain, fi_info* /*info*/, fid_ep** made, void* context) {
  auto* endpoint = new Endpoint();
  *made = endpoint;
  endpoint->domain = static_cast<Domain*>(domain);
  endpoint->fid.ops = table<fi_ops>([](fi_ops& ops) { fill_endpoint_ops(ops); });
  endpoint->cm = table<fi_ops_cm>([](fi_ops_cm& ops) { ops.getname = give_name; });
  endpoint->msg = table<fi_ops_msg>([](fi_ops_msg& ops) {
    ops.recv = receive;
    ops.sendmsg = send;
    ops.inject = inject;
  });
  endpoint->rma = table<fi_ops_rma>([](fi_ops_rma& ops) {
    ops.readmsg = read;
    ops.writemsg = write;
  });
  endpoint->atomic = table<fi_ops_atomic>([](fi_ops_atomic& ops) {
    ops.readwritevalid = ops.compwritevalid = [](auto...) { return 0; };
    ops.compwritemsg = atomic;
    ops.readwritemsg = [](fid_ep* own, const fi_msg_atomic* message, auto... rest) {
      return atomic(own, message, nullptr, nullptr, 0, rest...);
    };
  });
  return fi_endpoint(endpoint->domain->real, &real_info(), &endpoint->real, context);
}

}  // namespace strict
