#include "unit/am/messaging_job.hpp"

#include <gtest/gtest.h>

namespace pgas::test {

am::Channel& MessagingPe::open(unsigned flags) {
  pgas_channel handle = nullptr;
  EXPECT_EQ(messenger.open(fake.world(), flags, handle), PGAS_OK);
  return *messenger.find(handle);
}

Settings cramped_settings() {
  Settings settings;
  settings.mailbox_bytes = 4 * kKiB;
  settings.eager_limit = 56;
  settings.doorbells = 1;
  settings.fragment_bytes = kKiB;
  settings.backlog_bytes = kGiB;
  return settings;
}

MessagingJob::MessagingJob(const Layout& layout, const Settings& settings, bool threaded)
    : job_(layout), plan_(settings, layout.pes) {
  for (int pe = 0; pe < layout.pes; ++pe) pes_.emplace_back(job_.pe(pe), plan_, threaded);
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
