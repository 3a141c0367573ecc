// How a mistake with a C++ container ends the job, and what the modes say of containers.
#include <sstream>

#include "places.h"

namespace jobs {
namespace {

TEST(Containers, NameTheMistakeAndUnderCheckItsLine) {
  const std::string ten = " is out of range: the array has 10 elements";
  const std::pair<std::string, std::string> mistakes[] = {
      {"add", "array::operator[[]]: index 10" + ten},
      {"negative", "array::operator[[]]: index -1" + ten},
      {"gather", "array::gather: index 11" + ten},
      {"range", "array::gather: index 18446744073709551615" + ten},
      {"scatter", "array::scatter: index 10" + ten},
      {"lengths", "array::scatter: there are 3 indices, but 2 values"},
      {"offset", "array::global_index: index 4 is out of range: this PE's part has 4 elements"},
      {"zero", "array::update: element 3 is divided by 0"},
      {"wide", "array::update: element 3 gets the operand 4294967296, which does not fit its type"},
      {"empty", "array: the container has been moved from, or was made with no arguments"},
      {"no_member", "set: this PE is not a member of the team"},
      {"no_block", "distribution::block_cyclic: the length of a block is 0"}};
  for (const auto& [scene, cause] : mistakes) {
    const std::string message = "pgas: PE 1: pgas::" + cause;
    EXPECT_TRUE(ended(run("oshrun -n 3 containers " + scene), 1, message + "\noshrun: *"));
    const Result checked = run("oshrun -n 3 --check containers " + scene);
    EXPECT_TRUE(
        ended(checked, 1, with_line(message + "\n  called at containers.cpp:@\n*", checked)));
  }
}

TEST(Containers, EndTheJobWhereTheyCouldHang) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"throw", "pgas::map: an operation from PE 1 threw: boom"},
      {"wait", "pgas::map::size: a function run by rpc or post may not wait"},
      {"stranger", "PE 2: *a container that this PE does not have"},
      {"sizes", "is making an array<int> of [56] elements in blocks of 2, but this PE is making"},
      {"sizes_on_a_team", "array<int> of [56] elements*, but another member of the team is not"},
      {"sources", "pgas::array::transform: the source has 9 elements, but the array has 10"},
      {"too_many", "PE 1: pgas::set: at most 65536 containers can exist at once"},
      {"caught", "PE 1: waiting for other PEs: *destroyed a collective object: boom"}};
  for (const auto& [scene, cause] : mistakes) {
    EXPECT_TRUE(ended(run("oshrun -n 3 containers " + scene), 1, "*" + cause + "*"));
  }
}

TEST(Containers, AreNamedInADeadlock) {
  const Result result = run("oshrun -n 3 --check containers absent");
  EXPECT_TRUE(ended(result, 1, with_line("*pgas::set::size*containers.cpp:@*", result)));
}

TEST(Containers, AreCountedByLineInAProfile) {
  const Result result = run(
      "oshrun -n 3 --profile page.html containers work >lines && sort -nu lines && cat page.html");
  ASSERT_TRUE(ended(result, 0, ""));
  std::istringstream lines(result.out);
  for (const std::string row : {"pgas::array::update</td><td *%</td><td>30</td><td>120 B",
                                "pgas::map::update</td><td *%</td><td>21</td>",
                                "pgas::array::sort</td><td *%</td><td>3</td>"}) {
    std::string line;
    lines >> line;
    EXPECT_TRUE(
        matches(result.out, "*<td>containers.cpp:" + line.append("</td><td>").append(row) + "*"));
  }
}

}  // namespace
}  // namespace jobs
