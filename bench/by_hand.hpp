// Sends records to their owners as a program without containers would: in rounds of bulk puts.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <pgas/pgas.hpp>
#include <span>
#include <vector>

template <class Record>
class Exchange {
 public:
  static constexpr size_t kRound = 16384;  // The most records that a PE adds between two swaps.

  Exchange() { rewind(); }

  void add(size_t pe, const Record& record) { *ends_[pe]++ = record; }

  // Collective. Calls visit(sender, records) for each PE. Two sets of inboxes spare a second
  // barrier.
  void swap(auto visit) {
    const size_t set = rounds_++ % 2 * pes_;
    for (size_t pe = 0; pe < pes_; ++pe) {
      if (pe == me_) continue;
      const std::span records = outbox(pe);
      shmem_putmem_nbi(&inboxes_[(set + me_) * kRound], records.data(), records.size_bytes(), pe);
      shmem_size_p(&counts_[set + me_], records.size(), pe);
    }
    visit(me_, outbox(me_));
    shmem_barrier_all();
    for (size_t pe = 0; pe < pes_; ++pe) {
      if (pe != me_) visit(pe, std::span(&inboxes_[(set + pe) * kRound], counts_[set + pe]));
    }
    rewind();
  }

  // Collective, with the same count on all PEs.
  static void in_rounds(size_t count, auto round) {
    for (size_t first = 0; first < count; first += kRound)
      round(first, std::min(first + kRound, count));
  }

 private:
  std::span<Record> outbox(size_t pe) { return {&outboxes_[pe * kRound], ends_[pe]}; }
  void rewind() {
    for (size_t pe = 0; pe < pes_; ++pe) ends_[pe] = &outboxes_[pe * kRound];
  }

  size_t me_ = pgas::my_pe();
  size_t pes_ = pgas::n_pes();
  size_t rounds_ = 0;
  pgas::symmetric<Record> inboxes_{2 * pes_ * kRound};
  pgas::symmetric<size_t> counts_{2 * pes_};
  pgas::symmetric<Record> outboxes_{pes_ * kRound};
  std::vector<Record*> ends_ = std::vector<Record*>(pes_);
};
