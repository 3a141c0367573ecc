#pragma once

#include <deque>
#include <functional>

#include "am/messenger.hpp"
#include "unit/fake_job.hpp"

namespace pgas::test {

// A FakePe with the real messaging on top.
struct MessagingPe {
  MessagingPe(FakePe& below, const am::Layout& plan, bool threaded)
      : fake(below),
        counters(below.counters),
        messenger(below.router(), below.teams(), plan, counters, threaded) {}

  int pe() const { return fake.pe(); }
  Waiter& waiter() const { return fake.router().waiter(); }

  // Collective over the world.
  am::Channel& open(unsigned flags);

  FakePe& fake;
  Counters& counters;
  am::Messenger messenger;
};

class MessagingJob {
 public:
  MessagingJob(const JobShape& shape, bool threaded = false);

  // As in FakeJob. Between runs, one thread may drive all PEs with calls that do not wait.
  void run(const std::function<void(MessagingPe&)>& body);

  MessagingPe& pe(int number) { return pes_[static_cast<size_t>(number)]; }
  const am::Layout& plan() const { return job_.host().messages; }
  FakeNetwork& network() { return job_.network(); }
  uint64_t total(Counter Counters::*counter) const;

 private:
  FakeJob job_;
  std::deque<MessagingPe> pes_;
};

}  // namespace pgas::test
