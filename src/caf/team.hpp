#pragma once

#include <shmem.h>

#include <compare>
#include <map>
#include <memory>
#include <vector>

namespace pgas::caf {

// A team of images. Its image indices count from 1, and its ranks from 0. Fortran cannot destroy a
// team, so each one lasts until the job ends.
class Team {
 public:
  static constexpr int kInitialNumber = -1;

  // What one image gives to FORM TEAM.
  struct Choice {
    auto operator<=>(const Choice&) const = default;

    int number = 0;     // 0 for an image that has failed.
    int new_index = 0;  // 0 leaves it to the runtime.
  };

  // Collective. Makes the initial team.
  Team();

  // Collective, with the failed images too. A FORM TEAM that repeats an earlier one gives the same
  // team again, so a loop does not run out of teams. Returns null for a failed image.
  Team* form(Choice choice);

  shmem_team_t handle() const noexcept { return handle_; }
  Team* parent() const noexcept { return parent_; }
  int number() const noexcept { return number_; }
  int size() const noexcept { return size_; }
  int this_image() const noexcept { return this_image_; }
  bool job_has_one_node() const noexcept { return job_has_one_node_; }
  const std::vector<int>& pes() const noexcept { return pes_; }

  bool has_image(int image) const noexcept {
    return static_cast<unsigned>(image) - 1 < static_cast<unsigned>(size_);
  }
  int pe_of(int image) const {
    if (!has_image(image)) [[unlikely]]
      throw_no_such_image(image, size_);
    return pes_[static_cast<size_t>(image - 1)];
  }

  // The PEs of the team that was formed together with this one and has `number`, or of the initial
  // team.
  const std::vector<int>& pes_of_sibling(int number) const;

  // Whether this team is `other`, or was formed in it at any depth.
  bool descends_from(const Team& other) const noexcept;

  // The teams that were formed in this one, at any depth, and have this image.
  std::vector<Team*> descendants() const;

  [[noreturn]] static void throw_no_such_image(int image, int size);

 private:
  // The outcome of one FORM TEAM.
  struct Formation {
    std::map<int, std::vector<int>> pes_by_number;
    std::unique_ptr<Team> own;
  };

  Team(shmem_team_t handle, Team& parent, const Formation& formation, int number);

  std::map<int, std::vector<int>> place(const std::vector<Choice>& choices) const;

  shmem_team_t handle_ = SHMEM_TEAM_INVALID;
  Team* parent_ = nullptr;
  const Formation* formation_ = nullptr;
  int number_ = kInitialNumber;
  bool job_has_one_node_ = shmem_team_n_pes(SHMEM_TEAM_SHARED) == shmem_n_pes();
  int size_;
  int this_image_;
  std::vector<int> pes_;
  std::map<std::vector<Choice>, Formation> formed_;
};

}  // namespace pgas::caf
