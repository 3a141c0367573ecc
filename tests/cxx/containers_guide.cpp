// Runs the samples of docs/containers.md. The first has main(), so the rest get a job before that.
#include "containers_samples.inc"
#include "scratch_directory.h"

namespace {

void require(bool holds, const char* sample) {
  if (!holds) throw std::logic_error(std::string(sample) + " gave a wrong result");
}

bool run_samples() {
  const pgas::job job;
  const double pes = pgas::n_pes();

  pgas::array<double> sums(5);
  require(add_and_read_back(sums, {4, 0, 4}) == std::vector{pes, pes / 2, pes},
          "add_and_read_back");
  require(median_of_squares(7) == 4, "median_of_squares");

  pgas::map<int, bool> reached;
  reached.update(6, mark_down_to_one, reached);
  require(reached.size() == 9, "mark_down_to_one");

  Graph graph;
  graph.insert(1, {2, 3});
  graph.quiesce();
  require(reversed(graph).find(3).get() == std::vector{1}, "reversed");

  const pgas::test::ScratchDirectory directory;
  require(count_edges({directory.write("edges.txt", "1 2\n2 3\n")}) == 2, "count_edges");
  const std::filesystem::path file = directory.path() / "sums.npy";
  pgas::write_npy(file, sums);
  require(halve_saved_values(file, file) && !halve_saved_values(file, directory.path()) &&
              pgas::read_npy<double>(file).reduce() == 0.75 * pes,
          "halve_saved_values");
  return true;
}

[[maybe_unused]] const bool samples_ran = run_samples();

}  // namespace
