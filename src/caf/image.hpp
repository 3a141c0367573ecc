#pragma once

#include "caf/agreement.hpp"
#include "caf/atomics.hpp"
#include "caf/components.hpp"
#include "caf/events.hpp"
#include "caf/image_states.hpp"
#include "caf/locks.hpp"
#include "caf/pair_syncs.hpp"
#include "caf/seeds.hpp"
#include "caf/transfers.hpp"

namespace pgas::caf {

// The coarray runtime of one image: its parts, and the statements that involve several of them. A
// compiler's interface makes one, and never destroys it. All calls that involve other images need
// a Statement.
class Image {
  struct Library {
    Library();
  };

 public:
  // Collective.
  Image() = default;

  Team& team() const noexcept { return *team_; }

  // Ends a segment, and waits for the team's images to do so too.
  Absences sync(const Team& team, Collective statement);
  void sync_team(const Team& team);
  void sync_memory();

  // This sets `formed` unless an image has stopped.
  Absences form_team(Team::Choice choice, Team*& formed);

  // This changes the team even if it then throws for an absent image.
  void change_team(Team& team);

  // After this call the compiler's interface releases what the team has allocated.
  Absences end_team();

  // Normal termination, or FAIL IMAGE. It returns once all images have ended, and pgas with them.
  void end(ImageState state);

  [[no_unique_address]] Library library;
  Heaps heaps;
  Components components{heaps};
  Team initial_team;
  ImageStates states;
  Seeds seeds;
  Messages messages;
  Ordering ordering{messages, heaps.maps_all_images()};
  Transfers transfers{messages, ordering};
  PairSyncs pair_syncs{heaps, messages, ordering};
  Locks locks{heaps, ordering};
  Events events{heaps, ordering};
  const int pe = shmem_my_pe();

 private:
  Team* team_ = &initial_team;
};

}  // namespace pgas::caf
