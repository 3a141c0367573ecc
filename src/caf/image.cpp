#include "caf/image.hpp"

#include <utility>

#include "caf/linger.hpp"
#include "caf/statement.hpp"

namespace pgas::caf {

// A thread of the library serves other images while the program computes, which needs this level.
Image::Library::Library() { shmem_init_thread(SHMEM_THREAD_MULTIPLE, nullptr); }

Absences Image::sync(const Team& team, Collective statement) {
  ordering.before_collective();
  const Absences absences = agree(team, {statement});
  ordering.begin_segment();
  return absences;
}

void Image::sync_team(const Team& team) {
  if (team.parent() != team_ && !team_->descends_from(team)) {
    throw Error("the team is neither the current team, nor an ancestor or a child of it");
  }
  sync(team, Collective::kSyncTeam).check();
}

void Image::sync_memory() {
  ordering.complete();
  ordering.begin_segment();
}

Absences Image::form_team(Team::Choice choice, Team*& formed) {
  const Absences absences = sync(*team_, Collective::kFormTeam);
  if (absences.stopped == 0) formed = team_->form(choice);
  return absences;
}

void Image::change_team(Team& team) {
  if (team.parent() != team_) throw Error("the team was not formed in the current team");
  team_ = &team;
  sync(team, Collective::kChangeTeam).check();
}

Absences Image::end_team() {
  if (team_->parent() == nullptr) throw Error("the current team is the initial team");
  return sync(*std::exchange(team_, team_->parent()), Collective::kEndTeam);
}

void Image::end(ImageState state) {
  ordering.complete();
  states.publish(state);
  pair_syncs.end(state);
  if (state == ImageState::kFailed) locks.abandon_all();
  Statement::current().ends_the_image();
  linger(initial_team, state, messages);
  components.abandon();
  shmem_finalize();
}

}  // namespace pgas::caf
