#include "unit/am/messaging_job.hpp"

#include <gtest/gtest.h>

namespace pgas::test {

am::Channel& MessagingPe::open(unsigned flags) {
  pgas_channel handle = nullptr;
  EXPECT_EQ(messenger.open(fake.world(), flags, handle), PGAS_OK);
  return *messenger.find(handle);
}

MessagingJob::MessagingJob(const JobShape& shape) : job_(shape) {
  for (int pe = 0; pe < shape.pes; ++pe) pes_.emplace_back(job_.pe(pe));
}

void MessagingJob::run(const std::function<void(MessagingPe&)>& body) {
  job_.run([&](FakePe& self) { body(pe(self.pe())); });
}

uint64_t MessagingJob::total(Counter Counters::*counter) const {
  uint64_t sum = 0;
  for (const MessagingPe& each : pes_) sum += (each.counters.*counter).get();
  return sum;
}

}  // namespace pgas::test
