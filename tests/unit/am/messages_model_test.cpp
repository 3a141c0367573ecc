// Random traffic through the real messaging, over mapped rings and an unkind network.
//
// The model is a function: the nth message of a stream is made from the seed, the stream and n. So
// a receiver knows what must come next without sharing anything with the sender, which would hide
// races from ThreadSanitizer. --gtest_random_seed=N picks other cases.
#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <map>
#include <thread>

#include "am/handler_thread.hpp"
#include "unit/am/messaging_job.hpp"

namespace pgas::test {
namespace {

using am::Kind;
using BlockingMode = am::Messenger::BlockingMode;
using Buffer = std::vector<std::byte>;

constexpr int kCases = 40;
constexpr int kMostPes = 5;
constexpr int kEpochs = 2;  // Each opens its own channels, in the slots of the last one's.
constexpr int kChannels = 2;
constexpr int kMostWorkers = 2;
constexpr int kReplies = kMostWorkers;  // Each worker has a stream, and handlers have this one.
constexpr int kBursts = 8;
constexpr int kLongestBurst = 24;
constexpr int kTaggedPerPeer = 4;
constexpr size_t kLargestPayload = 2500;
constexpr size_t kGuardBytes = 32;
constexpr std::byte kUntouched{0xA5};
constexpr uint64_t kTagNeverReceived = 100;
constexpr uint64_t kTagNeverSent = 101;

// SplitMix64, which costs nothing to seed.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // A generator of its own for each list of keys.
  Random at(std::initializer_list<int> keys) const {
    Random result = *this;
    for (const int key : keys) result.state_ = result.next() + static_cast<uint64_t>(key);
    return result;
  }

  template <class T>
  T below(T limit) {
    return static_cast<T>(next() % static_cast<uint64_t>(limit));
  }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Buffer bytes(size_t count) {
    Buffer result(round_up(count, sizeof(uint64_t)));
    for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
      const uint64_t word = next();
      std::memcpy(&result[at], &word, sizeof word);
    }
    result.resize(count);
    return result;
  }

 private:
  uint64_t next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }

  uint64_t state_;
};

struct Message {
  Buffer header;
  Buffer payload;
  bool wants_reply;
  bool placed;
  size_t room;
};

struct Model {
  explicit Model(uint64_t seed) : root(seed) {
    Random random = root;
    shape.pes = 1 + random.below(kMostPes);
    shape.pes_per_node = 1 + random.below(shape.pes);
    shape.seed = seed;
    shape.hardware = Hardware::any(seed);
    if (seed % 2 == 0) shape.tuning.max_connections = 1 + seed / 2 % 4;
    settings.mailbox_bytes = random.among<size_t>({4096, 4096, 4608});
    settings.eager_limit = random.among<size_t>({0, 56, 56, 800, 800, 3500, 9000});
    settings.fragment_bytes = random.among<size_t>({200, 1024, 4096});
    settings.backlog_bytes = random.among<size_t>({0, 1000, kGiB});
    workers = 1 + random.below(kMostWorkers);
  }

  bool threaded() const { return workers > 1; }

  unsigned flags(int epoch, int channel) const {
    Random random = root.at({epoch, channel});
    const unsigned thread = threaded() ? PGAS_CHANNEL_THREAD : 0;
    const auto where = random.among<unsigned>({0, thread, PGAS_CHANNEL_EXPLICIT});
    return where | random.among<unsigned>({0, PGAS_CHANNEL_BATCH});
  }

  Message message(Kind kind, int epoch, int channel, int from, int to, int stream, int n) const {
    Random random = root.at({static_cast<int>(kind), epoch, channel, from, to, stream, n});
    const size_t limit = settings.eager_limit;
    const size_t small = random.below(am::kShortCopy + 2);
    const auto bytes = random.among({small, small, small, random.below(limit + 1), limit, limit + 1,
                                     random.below(kLargestPayload)});
    const auto header_bytes = random.among<size_t>({0, 8, random.below(am::kLargestHeader + 1)});
    return {random.bytes(kind == Kind::kActive ? header_bytes : 0), random.bytes(bytes),
            random.one_in(3), random.one_in(3),
            random.among<size_t>({0, bytes / 2, bytes, bytes, bytes + 9})};
  }

  // Only then may the tagged sends block.
  bool receives_early(int epoch, int from, int to) const {
    return root.at({epoch, from, to}).one_in(2);
  }

  Random root;
  JobShape shape{};
  Settings settings = cramped_settings();
  int workers;
};

// Active messages on one channel of one PE, by peer and stream.
struct Ledger {
  using Counts = std::array<std::array<int, kMostWorkers + 1>, kMostPes>;
  Counts sent{};
  Counts handled{};
};

// What happened in one case, on all PEs. Relaxed, so that it orders nothing.
struct Tally {
  static void add(std::atomic<uint64_t>& count) { count.fetch_add(1, std::memory_order_relaxed); }

  std::atomic<uint64_t> large = 0;
  std::atomic<uint64_t> small_tagged = 0;
  std::atomic<uint64_t> refused = 0;
  std::atomic<uint64_t> truncated = 0;
  std::atomic<uint64_t> replies = 0;
  std::array<std::array<std::array<Ledger, kMostPes>, kChannels>, kEpochs> ledgers;
};

bool holds(const void* start, size_t bytes, const Buffer& expected) {
  return bytes == expected.size() &&
         (bytes == 0 || std::memcmp(start, expected.data(), bytes) == 0);
}

// One PE's end of one channel, with its handlers.
class Endpoint {
 public:
  Endpoint(const Model& its_model, Tally& its_tally, MessagingPe& pe, int its_epoch, int index)
      : model(its_model),
        tally(its_tally),
        self(pe),
        epoch(its_epoch),
        channel(pe.open(its_model.flags(its_epoch, index))),
        index_(index) {
    for (int stream = 0, id = -1; stream <= kReplies; ++stream) {
      EXPECT_EQ(self.messenger.add_handler(channel, {handle, place, this}, id), PGAS_OK);
      EXPECT_EQ(id, stream);
    }
  }

  Message tagged(int from, int to, int stream, int n) const {
    return model.message(Kind::kTagged, epoch, index_, from, to, stream, n);
  }
  Message next_active(int to, int stream) {
    return model.message(Kind::kActive, epoch, index_, self.pe(), to, stream,
                         ledger_.sent[to][stream]++);
  }

  // Call it once for each message.
  am::SendDescriptor describe(Kind kind, uint64_t key, am::Bytes header, am::Bytes payload) const {
    if (payload.size() > model.settings.eager_limit) {
      Tally::add(tally.large);
    } else if (kind == Kind::kTagged) {
      Tally::add(tally.small_tagged);
    }
    return {kind, channel.number, key, header, payload};
  }

  // As the public calls do it.
  pgas_status send(int to, const am::SendDescriptor& message, BlockingMode blocking) const {
    if (message.body.size() <= am::kShortCopy && message.header.size() <= am::kShortCopy &&
        self.messenger.try_short_send(channel, to, message)) {
      return PGAS_OK;
    }
    return self.messenger.send(channel, to, message, blocking);
  }

  void hand_in_ledger() const { tally.ledgers[epoch][index_][self.pe()] = ledger_; }

  const Model& model;
  Tally& tally;
  MessagingPe& self;
  const int epoch;
  am::Channel& channel;

 private:
  Message expected(const pgas_message& got) const {
    return model.message(Kind::kActive, epoch, index_, got.source, self.pe(), got.id,
                         ledger_.handled[got.source][got.id]);
  }

  static void* place(const pgas_message* got, void* user) {
    Endpoint& at = *static_cast<Endpoint*>(user);
    Buffer& place = at.places_[got->source];
    EXPECT_TRUE(place.empty()) << "placed before the source's previous handler";
    if (!at.expected(*got).placed) return nullptr;
    place.assign(got->bytes + kGuardBytes, kUntouched);
    return place.data();
  }

  static void handle(const pgas_message* got, void* user) {
    static_cast<Endpoint*>(user)->check_and_reply(*got);
  }

  void check_and_reply(const pgas_message& got) {
    EXPECT_FALSE(std::exchange(in_handler_, true));
    Message message = expected(got);
    const int n = ledger_.handled[got.source][got.id]++;
    // First, as neither may disturb the message in hand.
    if (message.wants_reply) reply(got.source);
    if (n % 16 == 1) self.messenger.poll();
    if (n % 16 == 2) self.fake.router().quiet();

    if (!holds(got.header, got.header_bytes, message.header) ||
        !holds(got.payload, got.bytes, message.payload)) {
      ADD_FAILURE() << "not message " << n << " from PE " << got.source << " to " << self.pe();
    }
    if (message.placed) {
      const Buffer place = std::exchange(places_[got.source], {});
      message.payload.resize(got.bytes + kGuardBytes, kUntouched);
      EXPECT_TRUE(got.payload == place.data() && place == message.payload);
    } else {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(got.payload) % 16, 0U);
    }
    in_handler_ = false;
  }

  void reply(int to) {
    const Message message = next_active(to, kReplies);
    Tally::add(tally.replies);
    EXPECT_EQ(send(to, describe(Kind::kActive, kReplies, message.header, message.payload),
                   BlockingMode::kCopy),
              PGAS_OK);
  }

  int index_;
  Ledger ledger_;
  std::array<Buffer, kMostPes> places_;
  bool in_handler_ = false;
};

// One thread's sends and receives in one epoch.
class Worker {
 public:
  Worker(std::deque<Endpoint>& endpoints, int stream)
      : endpoints_(endpoints),
        tagged_(endpoints[stream % kChannels]),
        model_(tagged_.model),
        self_(tagged_.self),
        stream_(stream),
        random_(model_.root.at({-1, tagged_.epoch, self_.pe(), stream})),
        heap_used_(stream * FakeJob::kHeapBytes / kMostWorkers) {}

  void exchange() {
    const int pes = model_.shape.pes;
    post_receives(/*early=*/true);
    for (int burst = 0; burst < kBursts; ++burst) {
      Endpoint& via = endpoints_[random_.below(kChannels)];
      const int to = random_.one_in(2) ? 0 : random_.below(pes);
      for (int left = random_.below(kLongestBurst); left >= 0; --left) send_active(via, to);
      if (random_.one_in(3)) self_.messenger.progress(via.channel, {});
      if (burst >= kTaggedPerPeer) continue;
      for (int pe = 0; pe < pes; ++pe) send_tagged(pe, burst);
    }
    post_receives(/*early=*/false);
    for (Receive& receive : receives_) check(receive);

    // Closing must end these two.
    const am::Bytes payload = hold(random_.bytes(kLargestPayload));
    start(tagged_, random_.below(pes),
          tagged_.describe(Kind::kTagged, kTagNeverReceived, {}, payload));
    self_.messenger.start_receive(tagged_.channel, {PGAS_ANY_PE, kTagNeverSent, 0}, {}, unmatched_);
  }

  void check_after_closing() {
    for (const Request& request : sends_) EXPECT_TRUE(request.done());
    EXPECT_TRUE(unmatched_.done());
    EXPECT_EQ(unmatched_.status, PGAS_ERR_STATE);
  }

 private:
  struct Receive {
    int from;
    Message message;
    Buffer buffer;
    Request* request;
  };

  // A copy, in symmetric or private memory, that lasts as long as the worker.
  std::span<std::byte> hold(const Buffer& payload) {
    if (random_.one_in(2)) return private_.emplace_back(payload);
    auto* start = self_.fake.at<std::byte>(FakeJob::heap(heap_used_));
    heap_used_ += payload.size();
    return {start, std::ranges::copy(payload, start).out};
  }

  void start(Endpoint& via, int to, const am::SendDescriptor& message) {
    EXPECT_EQ(self_.messenger.start_send(via.channel, to, message, sends_.emplace_back(1)),
              PGAS_OK);
  }

  void send_active(Endpoint& via, int to) {
    const Message message = via.next_active(to, stream_);
    const std::span payload = hold(message.payload);
    const am::SendDescriptor described =
        via.describe(Kind::kActive, stream_, message.header, payload);
    if (random_.one_in(3)) return start(via, to, described);

    pgas_status status = PGAS_AGAIN;
    for (int tries = random_.among({0, 2}); tries > 0 && status == PGAS_AGAIN; --tries) {
      status = via.send(to, described, BlockingMode::kRefuse);
      if (status == PGAS_AGAIN) Tally::add(via.tally.refused);
    }
    const bool copies = via.channel.has(PGAS_CHANNEL_EXPLICIT);
    if (status == PGAS_AGAIN)
      status = via.send(to, described, copies ? BlockingMode::kCopy : BlockingMode::kWait);
    EXPECT_EQ(status, PGAS_OK);
    std::ranges::fill(payload, kUntouched);  // The buffer is ours again.
  }

  void send_tagged(int to, int n) {
    const std::span payload = hold(tagged_.tagged(self_.pe(), to, stream_, n).payload);
    const am::SendDescriptor message = tagged_.describe(Kind::kTagged, tag_of(n), {}, payload);
    if (!model_.receives_early(tagged_.epoch, self_.pe(), to) || random_.one_in(2)) {
      return start(tagged_, to, message);
    }
    EXPECT_EQ(tagged_.send(to, message, BlockingMode::kWait), PGAS_OK);
    std::ranges::fill(payload, kUntouched);
  }

  // Receives ignore the number, so only the order pairs them with the right messages.
  uint64_t tag_of(int n) const { return static_cast<uint64_t>(n) << 32 | stream_; }

  void post_receives(bool early) {
    for (int from = 0; from < model_.shape.pes; ++from) {
      if (model_.receives_early(tagged_.epoch, from, self_.pe()) != early) continue;
      for (int n = 0; n < kTaggedPerPeer; ++n) {
        Message message = tagged_.tagged(from, self_.pe(), stream_, n);
        Buffer buffer(std::max(kLargestPayload, model_.settings.eager_limit + 1) + kGuardBytes,
                      kUntouched);
        Request& request = receiving_.emplace_back(1);
        self_.messenger.start_receive(tagged_.channel, {from, tag_of(0), UINT64_MAX << 32},
                                      std::span(buffer).first(message.room), request);
        receives_.push_back({from, std::move(message), std::move(buffer), &request});
      }
    }
  }

  void check(Receive& receive) {
    Request& request = *receive.request;
    self_.waiter().until([&] { return request.done(); });
    Buffer& expected = receive.message.payload;
    const bool truncated = expected.size() > receive.message.room;
    if (truncated) Tally::add(tagged_.tally.truncated);
    EXPECT_EQ(request.status, truncated ? PGAS_ERR_TRUNCATED : PGAS_OK);
    EXPECT_EQ(request.receipt->source, receive.from);
    EXPECT_EQ(request.receipt->bytes, expected.size());
    if (truncated) expected.resize(receive.message.room);
    expected.resize(receive.buffer.size(), kUntouched);
    EXPECT_TRUE(receive.buffer == expected) << "from PE " << receive.from << " to " << self_.pe();
  }

  std::deque<Endpoint>& endpoints_;
  Endpoint& tagged_;
  const Model& model_;
  MessagingPe& self_;
  int stream_;
  Random random_;
  size_t heap_used_;
  std::list<Buffer> private_;
  std::deque<Request> sends_;
  std::deque<Request> receiving_;
  std::list<Receive> receives_;
  Request unmatched_{1};
};

void run_together(MessagingPe& self, std::deque<Worker>& workers) {
  std::atomic<size_t> busy = workers.size();
  const auto work = [&](Worker& worker) {
    worker.exchange();
    --busy;
    self.waiter().until([&] { return busy == 0; });
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < workers.size(); ++i) others.emplace_back(work, std::ref(workers[i]));
  work(workers.front());
}

void run_epoch(const Model& model, Tally& tally, MessagingPe& self, int epoch) {
  std::deque<Endpoint> endpoints;
  for (int i = 0; i < kChannels; ++i) endpoints.emplace_back(model, tally, self, epoch, i);
  std::deque<Worker> workers;
  for (int i = 0; i < model.workers; ++i) workers.emplace_back(endpoints, i);
  run_together(self, workers);

  // The first channel's ledger shows what a barrier promises, and the second's what closing does.
  self.messenger.barrier(endpoints[0].channel);
  endpoints[0].hand_in_ledger();
  if (epoch + 1 == kEpochs) {
    am::Messenger::close_all(&self.messenger, self.fake.world());
  } else {
    for (Endpoint& endpoint : endpoints) self.messenger.close(endpoint.channel);
  }
  endpoints[1].hand_in_ledger();
  for (Worker& worker : workers) worker.check_after_closing();
}

void run_pe(const Model& model, Tally& tally, MessagingPe& self) {
  std::optional<am::HandlerThread> handler_thread;
  if (model.threaded()) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    handler_thread.emplace(self.messenger, self.waiter(), cpus,
                           [](std::string_view cause) { ADD_FAILURE() << cause; });
  }
  for (int epoch = 0; epoch < kEpochs; ++epoch) run_epoch(model, tally, self, epoch);
}

void expect_all_handled(const Tally& tally) {
  for (const auto& epoch : tally.ledgers) {
    for (const auto& ledgers : epoch) {
      for (int from = 0; from < kMostPes; ++from) {
        for (int to = 0; to < kMostPes; ++to) {
          EXPECT_EQ(ledgers[to].handled[from], ledgers[from].sent[to]) << from << " to " << to;
        }
      }
    }
  }
}

TEST(Messages, ArriveOnceInOrderAndIntact) {
  std::map<std::string_view, uint64_t> rare_paths;
  const uint64_t first_seed = static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) * kCases;
  for (uint64_t seed = first_seed; seed < first_seed + kCases; ++seed) {
    const Model model(seed);
    Tally tally;
    JobShape shape = model.shape;
    shape.settings = model.settings;
    shape.threaded = model.threaded();
    MessagingJob job(shape);
    job.run([&](MessagingPe& self) { run_pe(model, tally, self); });

    expect_all_handled(tally);
    // Under pressure, small tagged messages go by rendezvous too.
    const uint64_t fins = job.total(&Counters::fins_sent);
    const bool under_pressure = model.settings.backlog_bytes < kGiB;
    EXPECT_GE(fins, tally.large);
    EXPECT_LE(fins, tally.large + (under_pressure ? tally.small_tagged.load() : 0));
    ASSERT_FALSE(HasFailure()) << "with seed " << seed;

    for (const CounterName& each : kCounterNames) {
      if (each.name.starts_with("am.")) rare_paths[each.name] += job.total(each.counter);
    }
    rare_paths["small rendezvous"] += fins - tally.large;
    rare_paths["refused sends"] += tally.refused;
    rare_paths["truncations"] += tally.truncated;
    rare_paths["replies"] += tally.replies;
    rare_paths["refused operations"] += job.network().counts().retries;
    rare_paths["overtakings"] += job.network().counts().overtakings;
  }
  for (const auto& [name, count] : rare_paths) EXPECT_GT(count, 0U) << name;
}

}  // namespace
}  // namespace pgas::test
