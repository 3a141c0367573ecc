#pragma once

#include <deque>
#include <functional>

#include "am/messenger.hpp"
#include "unit/fake_job.hpp"

namespace pgas::test {

// A FakePe, as the tests of messaging see it.
struct MessagingPe {
  explicit MessagingPe(FakePe& below)
      : fake(below), counters(below.counters), messenger(below.messenger()) {}

  int pe() const { return fake.pe(); }
  Waiter& waiter() const { return fake.router().waiter(); }

  // Collective over the world.
  am::Channel& open(unsigned flags);

  FakePe& fake;
  Counters& counters;
  am::Messenger& messenger;
};

class MessagingJob {
 public:
  explicit MessagingJob(const JobShape& shape);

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
