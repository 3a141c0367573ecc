#include "caf/linger.hpp"

#include <atomic>
#include <deque>
#include <thread>

#include "caf/agreement.hpp"
#include "caf/error.hpp"
#include "caf/statement.hpp"

namespace pgas::caf {
namespace {

// An ended image's part in one team.
class Attendance {
 public:
  Attendance(Team& team, ImageState state) noexcept
      : team_(team),
        absence_(state == ImageState::kFailed ? Absences{.failed = team.this_image()}
                                              : Absences{.stopped = team.this_image()}),
        first_(team, {Collective::kNone}, absence_) {}

  void run() {
    first_.cast();
    go_on();
  }

  // Images mostly end together, and then one agreement is all. Otherwise a thread takes over, as
  // only a thread can wait in a FORM TEAM.
  void start() {
    pgas_request request = first_.start();
    pgas_on_complete(
        &request,
        [](pgas_status, const pgas_receipt*, void* self) {
          static_cast<Attendance*>(self)->hand_over();
        },
        this);
  }

  bool is_handed_over() const noexcept { return handed_over_; }

 private:
  void hand_over() noexcept {
    try {
      if (first_.statement() != Collective::kNone) {
        thread_ = std::jthread([this] {
          Statement statement("STOP", nullptr);
          statement.ends_the_image();
          go_on();
        });
      }
    } catch (const std::exception& error) {
      fail(fmt::format("cannot start a thread for a team: {}", error.what()).c_str());
    }
    handed_over_ = true;
  }

  void go_on() {
    for (bool over = follow(first_); !over;) {
      Ballot next(team_, {Collective::kNone}, absence_);
      next.cast();
      over = follow(next);
    }
  }

  // Returns whether all of the team's images have ended.
  bool follow(const Ballot& ballot) {
    // The images that remain after a failure may form teams without the failed ones.
    if (ballot.statement() == Collective::kFormTeam && ballot.absences().stopped == 0) {
      try {
        team_.form({});
      } catch (const Error&) {
        // The active images have met the same error, and report it.
      }
    }
    return ballot.statement() == Collective::kNone;
  }

  Team& team_;
  Absences absence_;
  Ballot first_;
  std::atomic<bool> handed_over_ = false;
  std::jthread thread_;
};

}  // namespace

void linger(Team& initial, ImageState state, Messages& messages) {
  std::deque<Attendance> others;
  for (Team* team : initial.descendants()) others.emplace_back(*team, state);
  for (Attendance& attendance : others) attendance.start();
  Attendance(initial, state).run();
  for (const Attendance& attendance : others) {
    while (!attendance.is_handed_over()) messages.progress();
  }
}

}  // namespace pgas::caf
