// `property OSHRUN TIME_LIMIT PROGRAM calls|accesses SEEDS`
//
// Each random program must pass. Without one step of its synchronization, it must fail if the model
// finds a race, and pass if not.
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "random_program.hpp"

namespace {

using namespace random_program;

constexpr int kRacyPerSeed = 3;
constexpr int kHarmlessPerSeed = 1;

bool is_judged_rightly(const std::string& command, bool has_race) {
  FILE* job = popen((command + " 2>&1").c_str(), "r");
  std::string output;
  for (int letter = 0; (letter = std::fgetc(job)) != EOF;) output += static_cast<char>(letter);
  const int status = pclose(job);
  const bool reported = output.find("pgas: data race on") != std::string::npos;
  if (reported == has_race && WIFEXITED(status) && WEXITSTATUS(status) == (has_race ? 1 : 0))
    return true;
  std::printf("%s\nhas %s race, but ended with %#x:\n%s\n", command.c_str(), has_race ? "a" : "no",
              status, output.c_str());
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  const std::string kind = argv[4];
  const std::string start = std::string("'") + argv[1] + "' -n 3 --race --timeout " + argv[2] +
                            " '" + argv[3] + "' " + kind + " ";
  const int seeds = std::atoi(argv[5]);
  int wrong = 0;
  int races = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const Program program = Generator(static_cast<unsigned>(seed), kind == "accesses").generate();
    const std::string command = start + std::to_string(seed);
    wrong += is_judged_rightly(command, false) ? 0 : 1;

    std::array<int, 2> left{kHarmlessPerSeed, kRacyPerSeed};
    for (size_t count = 0; count < program.size(); ++count) {
      constexpr size_t kPrime = 101;
      const size_t removed = (count * kPrime + static_cast<size_t>(seed)) % program.size();
      if (program[removed].is_an_access()) continue;
      Program mutant = program;
      mutant[removed] = kNothing;
      const bool has_race = has_a_race(mutant);
      if (left[has_race ? 1 : 0]-- <= 0) continue;
      races += has_race ? 1 : 0;
      wrong += is_judged_rightly(command + " " + std::to_string(removed), has_race) ? 0 : 1;
    }
  }
  std::printf("%d programs, %d with a race put in, %d judged wrongly\n", seeds, races, wrong);
  return wrong == 0 && races >= seeds ? 0 : 1;
}
