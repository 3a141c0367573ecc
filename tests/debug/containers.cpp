// `containers SCENE`, on three PEs: mistakes with arrays and maps, and work for a profile.
#include <cstdio>
#include <pgas/pgas.hpp>
#include <string_view>

#define MARKED(...) (std::printf("%d\n", __LINE__), std::fflush(stdout), __VA_ARGS__)

namespace {

// PE 1 makes these alone.
void misuse(std::string_view scene, pgas::array<int>& numbers, pgas::map<int, int>& map) {
  const std::vector<int> two = {1, 2};
  if (scene == "add") MARKED(numbers[10] += 1);
  if (scene == "negative") MARKED(numbers[-1] = 1);
  if (scene == "gather") MARKED(numbers.gather({3, 11}).get());
  if (scene == "range") MARKED(numbers.gather(8, SIZE_MAX).get());
  if (scene == "scatter") MARKED(numbers.scatter(9, two));
  if (scene == "lengths") MARKED(numbers.scatter({1, 2, 3}, two));
  if (scene == "offset") MARKED(numbers.global_index(4));
  if (scene == "zero") MARKED(numbers[3] /= 0);
  if (scene == "wide") MARKED(numbers[3].min(1L << 32));
  if (scene == "empty") MARKED(pgas::array<int>().size());
  if (scene == "no_member") MARKED(pgas::set<int>(pgas::team()));
  if (scene == "no_block") MARKED(pgas::distribution::block_cyclic(0));
  if (scene == "throw") map.update(0, [](int&) { throw std::runtime_error("boom"); });
  if (scene == "wait")
    map.update(
        0, [](int&, pgas::map<int, int>& it) { it.size(); }, map);
  if (scene == "stranger") {
    const pgas::team alone = pgas::team::world().split(0);
    pgas::post(
        2, [](pgas::set<int>&) {}, pgas::set<int>(alone));
  }
}

void disagree(std::string_view scene, pgas::array<int>& numbers, pgas::map<int, int>& map) {
  const int me = pgas::my_pe();
  if (scene == "stranger" && me != 1) static_cast<void>(pgas::team::world().split(-1));
  if (scene == "sizes") pgas::array<int>(me == 1 ? 6 : 5);
  if (scene == "sizes_on_a_team") pgas::array<int>(me == 1 ? 6 : 5, pgas::team::world().split(0));
  if (scene == "sources") numbers.transform(pgas::array<int>(9), std::negate());
  if (scene == "too_many" && me == 1) {
    const pgas::team alone = pgas::team::world().split(0);
    for (std::vector<pgas::set<int>> sets;;) sets.emplace_back(alone);
  } else if (scene == "too_many") {
    static_cast<void>(pgas::team::world().split(-1));
  }
  if (scene == "absent") {
    const pgas::set<int> keys(pgas::team::world().split(0));
    me == 1 ? MARKED(keys.size()) : map.size();
  }
  if (scene == "caught") {
    try {
      numbers.for_each([](int) {
        if (pgas::my_pe() == 1) throw std::runtime_error("boom");
      });
    } catch (const std::runtime_error&) {
      pgas::quiesce();
    }
  }
}

void work(pgas::array<int>& numbers, pgas::map<int, int>& map) {
  for (int index = 0; index < 10; ++index) MARKED(numbers[index] += 1);
  for (int key = 0; key < 7; ++key) MARKED(map.update(key, [](int& count) { ++count; }));
  MARKED(numbers.sort());
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const pgas::job job;
  pgas::array<int> numbers(10);
  pgas::map<int, int> map;
  if (pgas::my_pe() == 1) misuse(argv[1], numbers, map);
  disagree(argv[1], numbers, map);
  if (argv[1] == std::string_view("work")) work(numbers, map);
}
