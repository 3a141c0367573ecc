// The latest accesses to each byte of one PE's memory.
#pragma once

#include <array>
#include <bitset>

#include "core/intervals.hpp"
#include "debug/race/access.hpp"

namespace pgas::debug::race {

using EventPointer = std::shared_ptr<const Event>;

// Addresses are those of the PE's process. Accesses are added in an order that respects causality.
class History {
 public:
  // An earlier access that conflicts with a new one, and that nothing is sure to order with it.
  struct Clash {
    EventPointer earlier;
    Interval bytes;
  };

  History(int pe, size_t most_bytes) noexcept : pe_(pe), most_bytes_(most_bytes) {}

  // The result is valid until the next call. An access that is not kept is only compared.
  enum class Keeping { kKeep, kCompareOnly };
  std::span<const Clash> add(Interval bytes, const EventPointer& event, Keeping keeping);

  // Whether add() could find anything there. It is cheaper than making an Event.
  bool may_have(Interval bytes);

  // Adds to `clock` what a thread knows once it has seen the word's value. Returns whether that is
  // anything new.
  enum class Observer { kOwner, kAnotherPe };
  bool observe(Interval word, Observer observer, Clock& clock);

  // The landing for one more signal to the word.
  Landing next_landing(Interval word);

  void forget(Interval bytes);

  // How often all has been forgotten for lack of room.
  size_t overflows() const noexcept { return overflows_; }

 private:
  static constexpr size_t kLineBytes = 256;
  static constexpr size_t kPageBytes = 4096;

  using Mask = std::bitset<kLineBytes>;
  struct Entry {
    Mask bytes;
    EventPointer event;
  };
  using Line = Vector<Entry>;
  using Page = std::array<Line, kPageBytes / kLineBytes>;

  struct Verdict {
    const Event* earlier = nullptr;
    bool is_same;
    bool clashes;
    bool is_superseded;
  };

  template <class Visit>
  void for_each_line(Interval bytes, Keeping keeping, Visit visit);
  Page* page_at(size_t number, Keeping keeping);
  Verdict judge(const Event& earlier, const Event& later) const noexcept;
  void note_clash(const EventPointer& earlier, size_t line_start, const Mask& bytes);
  void append(Line& line, Entry entry);
  void stay_within_the_limit();

  int pe_;
  size_t most_bytes_;
  size_t bytes_ = 0;
  size_t overflows_ = 0;
  Time landings_ = 0;
  HashMap<size_t, Page> pages_;
  std::array<std::pair<size_t, Page*>, 1024> recent_pages_{};  // Page 0 is never mapped.
  Vector<Clash> clashes_;

  // What the forgotten flags stood for. Every observation learns all of it, so that forgetting
  // can hide a race, and cannot make one up.
  Clock forgotten_flags_;
};

}  // namespace pgas::debug::race
