#include "runtime/plain_collectives.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace pgas {
namespace {

using Kind = am::CollectiveArgs::Kind;

// An element's alignment divides its size, and a note's is only 16.
bool may_be_read_in_a_note(size_t element_bytes) { return element_bytes % 32 != 0; }

void carry_out_on(coll::ShmSlots& board, const coll::Team& team, const am::CollectiveArgs& errand) {
  const std::span buffer = errand.buffer;
  const bool reducing = errand.kind == Kind::kReduction;
  board.exchange(buffer.data(), reducing || team.rank() == errand.root ? buffer.size() : 0);
  if (buffer.empty()) return;
  // A broadcast's root may have its buffer in read-only memory.
  if (team.rank() != errand.root) {
    std::memcpy(buffer.data(), board.payload(errand.root), buffer.size());
  }
  for (int rank = 1; reducing && rank < team.size(); ++rank) {
    errand.combine(buffer.data(), board.payload(rank), buffer.size() / errand.element_bytes,
                   errand.user);
  }
}

struct Choice {
  int color;
  int key;
};

// Each member fills in its own and leaves the others' zero.
std::vector<Choice> choices_of(Job& job, coll::Team& team, Choice own) {
  std::vector<Choice> choices(static_cast<size_t>(team.size()));
  choices[static_cast<size_t>(team.rank())] = own;
  const shmemx_operator overlay = [](void* left, const void* right, size_t count, void*) {
    for (size_t i = 0; i < count; ++i)
      static_cast<int*>(left)[i] |= static_cast<const int*>(right)[i];
  };
  carry_out(job, team,
            {.kind = Kind::kReduction,
             .buffer = std::as_writable_bytes(std::span(choices)),
             .element_bytes = sizeof(int),
             .combine = overlay});
  return choices;
}

}  // namespace

void carry_out(Job& job, coll::Team& team, const am::CollectiveArgs& errand) {
  coll::ShmSlots* board = team.board_for(errand.buffer.size());
  if (board != nullptr && may_be_read_in_a_note(errand.element_bytes)) {
    return carry_out_on(*board, team, errand);
  }
  Request& request = job.requests().start(team, errand);
  job.router().waiter().until([&] { return request.done(); });
  job.requests().release(request);
}

std::optional<coll::Team*> split_by_color(Job& job, coll::Team& parent, int color, int key) {
  const std::vector<Choice> choices = choices_of(job, parent, {color, key});
  if (std::ranges::max(choices, {}, &Choice::color).color < 0) return nullptr;
  const auto choice_of = [&](int rank) { return choices[static_cast<size_t>(rank)]; };
  std::vector<int> chosen;
  for (int rank = 0; color >= 0 && rank < parent.size(); ++rank) {
    if (choice_of(rank).color == color) chosen.push_back(rank);
  }
  std::ranges::stable_sort(chosen, {}, [&](int rank) { return choice_of(rank).key; });
  for (int& member : chosen) member = parent.pe(member);
  return job.teams().split(parent, coll::Members::listed(std::move(chosen)));
}

}  // namespace pgas
