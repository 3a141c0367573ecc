// Runs the samples of docs/cxx.md. The first has main(), so the rest get a job before that.
#include "samples.inc"

namespace {

void require(bool holds, const char* sample) {
  if (!holds) throw std::logic_error(std::string(sample) + " gave a wrong result");
}

bool run_samples() {
  const pgas::job job;
  const int me = pgas::my_pe();
  const int pes = pgas::n_pes();
  const int sum_of_pes = pes * (pes - 1) / 2;

  require(read_from_next_pe() == 21, "read_from_next_pe");
  require(greeting_from(0) == "PE 0 greets Ada", "greeting_from");
  require(sum_of_pes_from(0).get() == sum_of_pes, "sum_of_pes_from");
  require(why_it_failed(0) == "PE 0: no such key", "why_it_failed");
  require(largest_in_my_half(me) == (2 * me < pes ? (pes - 1) / 2 : pes - 1), "largest_in_my_half");
  require(sum_over_pes().get() == sum_of_pes, "sum_over_pes");
  require(first_index(2) == 2 * static_cast<size_t>(me), "first_index");
  require(send_to_owners({0, 1, 2}) == std::vector(3, me), "send_to_owners");

  const pgas::symmetric<long> counter(1);
  require(pgas::team::world().reduce(take_ticket(counter)) == sum_of_pes, "take_ticket");

  const pgas::symmetric<double> rows(3, me + 0.5);
  const pgas::buffer<double> copy(3);
  copy_row(copy.global(), rows.on(0), 3);
  require(copy[2] == 0.5, "copy_row");

  const Read read = pgas::team::world().broadcast(Read{"first", {me, 40}}, 0);
  require(read.name == "first" && read.qualities == std::vector{0, 40}, "Read");

  pgas::per_pe<int> visits;
  pass_on(visits, 5);
  pgas::quiesce();
  require(*visits == 5, "pass_on");
  return true;
}

[[maybe_unused]] const bool samples_ran = run_samples();

}  // namespace
