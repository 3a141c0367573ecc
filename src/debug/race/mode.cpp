#include "debug/race/mode.hpp"

#include "core/error.hpp"
#include "debug/race/collectives.hpp"
#include "debug/race/interception.hpp"
#include "debug/race/messages.hpp"
#include "debug/race/transfers.hpp"

namespace pgas::debug::race {
namespace {

// A request of the program's that it has yet to see complete.
struct OpenRequest {
  Access latest;  // Of the accesses that it completes.
  std::optional<Messages::Mailbox> receives_from{};
  ExchangePointer collective{};
};

class RaceMode final : public Mode, public RaceHooks {
 public:
  RaceMode(const JobParts& parts, Location shared, const Settings& settings)
      : parts_(parts), detector_(parts, shared, settings) {
    Turn::take([](Turn&) {}, Turn::Newcomer::kExpected);
    intercept_synchronization();
  }

  void enter(CallFrame& /*frame*/) override {
    ThreadState::is_in_a_signal_handler = false;  // One may have been left by a jump.
    const ThreadState* thread = ThreadState::find();
    if (thread != nullptr && thread->has_unjudged_accesses()) Turn::take([](Turn&) {});
  }

  void leave(CallFrame& frame) noexcept override {
    ThreadState* thread = ThreadState::find();
    if (thread == nullptr) return;
    const auto found = std::ranges::find(thread->open_calls, &frame, &OpenCall::frame);
    if (found == thread->open_calls.end()) return;
    const OpenCall call = std::move(*found);
    thread->open_calls.erase(found);
    if (std::uncaught_exceptions() > call.exceptions || frame.record().is_last) return;
    frame.awaits("");  // Its group may be gone.
    Turn::take([&](Turn& turn) {
      Transfers::observe_fetched(turn, call.fetched);
      if (call.collective) Collectives::finish(turn, *call.collective, Turn::Handlers::kRun);
    });
  }

  void allocated(size_t offset, size_t bytes) override {
    share(parts_.router.addresses().local({Segment::kHeap, offset}), bytes, "allocated");
  }
  void share(const void* start, size_t bytes, const char* made) override {
    Turn::take([&](Turn& turn) {
      turn.forget(interval_of(start, bytes));
      turn.objects().add_block(interval_of(start, bytes), made);
    });
  }
  void mapped(int pe) override {
    Turn::take([&](Turn& turn) { turn.give_pointer_to(pe); });
  }
  void intend_races_on(const void* start, size_t bytes) override {
    Turn::take([&](Turn& turn) { turn.mark_as_intended(interval_of(start, bytes)); });
  }
  void intend_races(bool begins) override {
    Turn::take([&](Turn& turn) {
      int& depth = turn.timeline().intended_depth;
      if (!begins && depth == 0) throw Error("this thread has no shmemx_race_begin to end");
      depth += begins ? 1 : -1;
    });
  }

  // ---- Transfers ----

  bool transfer(const Transfer& transfer) override {
    if (transfer.kind == Transfer::Kind::kMessage) return false;
    // An atomic's cache miss can pass while we log it.
    if (transfer.operation)
      __builtin_prefetch(parts_.router.addresses().direct(transfer.remote, transfer.pe), 1);
    Turn::take([&](Turn& turn) {
      with_request(turn, transfer.request,
                   [&](Lane lane) { transfers_.log(turn, transfer, lane); });
    });
    return false;
  }
  void fence(shmem_ctx_t context) override {
    Turn::take([&](Turn& turn) { transfers_.fence(turn, context); });
  }
  void quiet(const Scope& scope) override {
    Turn::take([&](Turn& turn) { transfers_.quiet(turn, scope); });
  }
  void watched(const void* word, size_t bytes) override {
    Turn::take([&](Turn& turn) { Transfers::watch(turn, interval_of(word, bytes)); });
  }
  void locked(Location lock) override {
    Turn::take([&](Turn& turn) { turn.observe(std::array{word_of(lock)}); });
  }
  void unlocking(Location lock) override {
    Turn::take([&](Turn& turn) { Transfers::unlock(turn, word_of(lock)); });
  }

  // ---- Requests ----

  void use_buffer(const LocalBuffer& buffer, const Request* request) override {
    Turn::take([&](Turn& turn) {
      with_request(turn, request, [&](Lane lane) { Transfers::use(turn, buffer, lane); });
    });
  }

  void finished(const Request* request) override {
    Turn::take([&](Turn& turn) {
      const auto open = requests_.extract(request);
      if (!open) return;
      const auto& [latest, mailbox, collective] = open.mapped();
      turn.complete(latest);
      if (mailbox && request->receipt) {
        Messages::receive(turn, *mailbox, request->receipt->source, request->receipt->tag);
      }
      if (collective) Collectives::finish(turn, *collective, Turn::Handlers::kHold);
    });
  }

  void follow_callback(const Request* request, pgas_callback* callback, void** user) override {
    struct Original {
      RaceMode& mode;
      const Request* request;
      pgas_callback callback;
      void* user;
    };
    Turn::take([&](Turn& turn) { messages_.leave_to_handlers(turn); });
    *user = new Original{*this, request, *callback, *user};
    *callback = [](pgas_status status, const pgas_receipt* receipt, void* wrapped) {
      const std::unique_ptr<Original> it(static_cast<Original*>(wrapped));
      it->mode.finished(it->request);
      it->mode.messages_.run_as_a_handler([&] { it->callback(status, receipt, it->user); });
    };
  }

  // ---- Collectives ----

  void narrow_collective(InformationFlow flow) override {
    Turn::take([&](Turn& turn) { turn.thread().open_call().flow = flow; });
  }
  void enter_collective(coll::Group& group, const char* /*kind*/,
                        std::span<const Argument> /*arguments*/) override {
    Turn::take([&](Turn& turn) {
      OpenCall& call = turn.thread().open_call();
      auto steps = collectives_.plan(group, call.flow);
      if (call.waits_for_handlers) {
        call.steps_after_handlers = std::move(steps);
      } else {
        call.collective = Collectives::start(turn, std::move(steps), Streams::Reader::kWaiting);
      }
    });
  }
  void start_collective(const coll::Team* team, InformationFlow flow,
                        const Request* request) override {
    Turn::take([&](Turn& turn) {
      open(turn, request).collective =
          Collectives::start(turn, collectives_.plan(*team, flow), Streams::Reader::kDetector);
    });
  }

  // ---- Messages ----

  void sending(const Envelope& envelope) override {
    Turn::take([&](Turn& turn) { messages_.send(turn, envelope); });
  }
  void sent(const Envelope& envelope) override {
    Turn::take([&](Turn&) { messages_.count_as_sent(envelope); });
  }
  void received(const Envelope& envelope) override {
    Turn::take([&](Turn& turn) {
      Messages::receive(turn, Messages::Mailbox(*envelope.channel), envelope.rank, envelope.tag);
    });
  }
  void start_receive(const am::Channel* channel, const Request* request) override {
    Turn::take([&](Turn& turn) { open(turn, request).receives_from.emplace(*channel); });
  }
  void follow_handler(const am::Channel* channel, am::Handler* handler) override {
    Turn::take([&](Turn& turn) { *handler = messages_.follow(turn, *channel, *handler); });
  }
  void waiting_for_handlers() override {
    Turn::take([&](Turn& turn) { turn.thread().open_call().waits_for_handlers = true; });
  }
  void handlers_done() override {
    Turn::take([&](Turn& turn) {
      messages_.follow_all_handlers(turn);
      transfers_.quiet(turn, {SHMEM_CTX_DEFAULT});
      Transfers::complete_requests(turn);
      const ExchangePointer exchange =
          Collectives::start(turn, std::move(turn.thread().open_call().steps_after_handlers),
                             Streams::Reader::kWaiting);
      // The call has promised that no later message is handled in it.
      Collectives::finish(turn, *exchange, Turn::Handlers::kHold);
    });
  }

  void finish() override { detector_.finish(); }
  void finish_early() override { detector_.finish_early(); }

 private:
  // One PE stands for all that have a part of the lock.
  Range word_of(Location lock) const noexcept {
    const auto n_pes = static_cast<size_t>(parts_.router.n_pes());
    return {static_cast<int>(lock.offset / sizeof(long) % n_pes), lock, sizeof(long)};
  }

  OpenRequest& open(const Turn& turn, const Request* request) {
    const auto [entry, added] = requests_.try_emplace(request);
    if (added) {
      entry->second.latest.request =
          static_cast<Lane>(kFirstRequestLane + opened_++ % kRequestLanes);
      entry->second.latest.thread = turn.timeline().id();
    }
    return entry->second;
  }

  // Calls log(the request's lane).
  template <class Log>
  void with_request(const Turn& turn, const Request* request, Log log) {
    if (request == nullptr) return log(kNoLane);
    Access& latest = open(turn, request).latest;
    log(latest.request);
    latest.time = turn.timeline().now();
    turn.timeline().tick();
  }

  // Turns guard all of these.
  const JobParts& parts_;
  Transfers transfers_;
  Collectives collectives_;
  Messages messages_;
  std::unordered_map<const Request*, OpenRequest> requests_;
  size_t opened_ = 0;

  Detector detector_;
};

}  // namespace

size_t shared_bytes(int n_pes) noexcept { return Detector::shared_bytes(n_pes); }

RaceHooks& add_mode(ModeList& all, const JobParts& parts, Location shared,
                    const Settings& settings) {
  return static_cast<RaceMode&>(
      *all.emplace_back(std::make_unique<RaceMode>(parts, shared, settings)));
}

}  // namespace pgas::debug::race
