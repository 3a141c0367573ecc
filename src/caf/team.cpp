#include "caf/team.hpp"

#include <shmemx.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "caf/agreement.hpp"
#include "caf/error.hpp"

namespace pgas::caf {

// A copy of the world, so that no statement pairs with an OpenSHMEM collective of the program's.
Team::Team()
    : size_(shmem_n_pes()), this_image_(shmem_my_pe() + 1), pes_(static_cast<size_t>(size_)) {
  std::iota(pes_.begin(), pes_.end(), 0);
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, size_, nullptr, 0, &handle_) != 0) {
    throw Error("the program's OpenSHMEM teams leave no room for the initial team");
  }
}

Team::Team(shmem_team_t handle, Team& parent, const Formation& formation, int number)
    : handle_(handle),
      parent_(&parent),
      formation_(&formation),
      number_(number),
      size_(shmem_team_n_pes(handle)),
      this_image_(shmem_team_my_pe(handle) + 1),
      pes_(formation.pes_by_number.at(number)) {}

Team* Team::form(Choice choice) {
  std::vector<Choice> choices = allgather(*this, choice);
  if (const auto known = formed_.find(choices); known != formed_.end()) {
    return known->second.own.get();
  }
  auto pes_by_number = place(choices);
  int rank = 0;
  if (choice.number != 0) {
    const std::vector<int>& members = pes_by_number[choice.number];
    rank = static_cast<int>(std::ranges::find(members, pe_of(this_image_)) - members.begin());
  }
  shmem_team_t handle = SHMEM_TEAM_INVALID;
  if (shmemx_team_split(handle_, choice.number - 1, rank, nullptr, 0, &handle) != 0) {
    throw Error("an image is in too many different teams: the limit is about 2,040");
  }
  Formation& formation = formed_[std::move(choices)];
  formation.pes_by_number = std::move(pes_by_number);
  if (choice.number != 0) formation.own.reset(new Team(handle, *this, formation, choice.number));
  return formation.own.get();
}

// Every image checks all choices, and so all meet the same error.
std::map<int, std::vector<int>> Team::place(const std::vector<Choice>& choices) const {
  constexpr int kFree = -1;
  std::map<int, std::vector<int>> teams;
  for (size_t rank = 0; rank < choices.size(); ++rank) {
    if (choices[rank].number < 0)
      throw Error("the team number of image {} is not positive", rank + 1);
    if (choices[rank].number > 0) teams[choices[rank].number].push_back(kFree);
  }
  for (size_t rank = 0; rank < choices.size(); ++rank) {
    const auto [number, new_index] = choices[rank];
    if (new_index == 0) continue;
    std::vector<int>& members = teams[number];
    if (new_index < 0 || new_index > std::ssize(members)) {
      throw Error("the NEW_INDEX of image {} is not from 1 to {}, the size of team {}", rank + 1,
                  members.size(), number);
    }
    if (std::exchange(members[static_cast<size_t>(new_index - 1)], pes_[rank]) != kFree) {
      throw Error("two images give NEW_INDEX={} for team {}", new_index, number);
    }
  }
  std::map<int, size_t> next_free;
  for (size_t rank = 0; rank < choices.size(); ++rank) {
    const auto [number, new_index] = choices[rank];
    if (number == 0 || new_index != 0) continue;
    std::vector<int>& members = teams[number];
    size_t& next = next_free[number];
    while (members[next] != kFree) ++next;
    members[next] = pes_[rank];
  }
  return teams;
}

const std::vector<int>& Team::pes_of_sibling(int number) const {
  if (number == kInitialNumber) return parent_ ? parent_->pes_of_sibling(number) : pes_;
  if (formation_ == nullptr || !formation_->pes_by_number.contains(number)) {
    throw Error("TEAM_NUMBER={} names neither the initial team nor a sibling of the current team",
                number);
  }
  return formation_->pes_by_number.at(number);
}

bool Team::descends_from(const Team& other) const noexcept {
  return this == &other || (parent_ != nullptr && parent_->descends_from(other));
}

std::vector<Team*> Team::descendants() const {
  std::vector<Team*> teams;
  for (const auto& [choices, formation] : formed_) {
    if (formation.own == nullptr) continue;
    teams.push_back(formation.own.get());
    std::ranges::copy(formation.own->descendants(), std::back_inserter(teams));
  }
  return teams;
}

void Team::throw_no_such_image(int image, int size) {
  throw Error("there is no image {}: the team has images 1 to {}", image, size);
}

}  // namespace pgas::caf
