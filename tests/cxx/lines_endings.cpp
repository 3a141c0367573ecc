// Reads files on three PEs, in a way that may go wrong. lines_endings.sh says how each must end.
//
//   cxx_lines_endings SCENARIO FILE...
#include <filesystem>
#include <iostream>
#include <pgas/pgas.hpp>

namespace {

void read(std::string_view scenario, std::vector<std::filesystem::path> paths) {
  const bool chosen = pgas::my_pe() == 1;
  if (chosen && scenario == "other_name") paths.back() = "other";
  if (chosen && scenario == "shorter_list") paths.pop_back();
  if (chosen && scenario == "other_directory") std::filesystem::current_path("elsewhere");
  const pgas::team members = pgas::team::world().split(chosen && scenario == "no_member" ? -1 : 0);

  int count = 0;
  const auto visit = [&](const pgas::line& line) {
    if (line.text.starts_with("bad")) line.refuse("is not an edge");
    if (line.text.ends_with(" x")) line.refuse("x", "is not a vertex");
    if (line.text == "throw") throw std::runtime_error("boom");
    if (line.text == "shrink") std::filesystem::resize_file(line.file(), line.text.size());
    ++count;
  };
  try {
    pgas::for_each_line(paths, visit, members);
  } catch (const std::exception&) {
    if (scenario != "ignore_exceptions") throw;
  }
  count = members.reduce(count);
  if (chosen) std::cout << count << " lines\n";
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  read(argv[1], {argv + 2, argv + argc});
}
