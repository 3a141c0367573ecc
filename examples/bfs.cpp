// Searches an undirected graph breadth first. Prints each vertex that it reaches, and its distance.
//
// The file has one edge to a line, as two vertex numbers. PE 0 posts each edge to the PEs that own
// its ends. Then each round posts a visit to every neighbour of the last round's vertices.
//
//   oshc++ -std=c++20 -O3 bfs.cpp -o bfs && oshrun ./bfs edges.txt [START]
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iostream>
#include <map>
#include <optional>
#include <pgas/pgas.hpp>
#include <queue>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lines.hpp"

namespace {

using Vertex = uint64_t;
using Edges = std::vector<std::pair<Vertex, Vertex>>;
using Neighbours = std::unordered_map<Vertex, std::vector<Vertex>>;
using Distances = std::map<Vertex, size_t>;

// What a PE knows of the vertices that it owns.
struct Part {
  Neighbours neighbours;
  Distances distances;
  std::vector<Vertex> newly_reached;
};

// Mixed, as real graphs often number their vertices in strides.
int owner_of(Vertex vertex) {
  return static_cast<int>((vertex * 0x9E3779B97F4A7C15 >> 32) % pgas::n_pes());
}

std::optional<Vertex> parse_vertex(std::string_view text) {
  Vertex vertex = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), vertex);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return vertex;
}

Edges read_edges(const std::string& path) {
  constexpr std::string_view kSeparators = " \t,;";
  Edges edges;
  for_each_line(path, [&](const Line& line) {
    const std::string_view text = trimmed(line.text.substr(0, line.text.find_first_of("#%")));
    if (text.empty()) return;
    const std::string_view first = text.substr(0, text.find_first_of(kSeparators));
    const auto from = parse_vertex(first);
    const auto to = parse_vertex(trimmed(text.substr(first.size()), kSeparators));
    if (!from || !to) {
      line.refuse(text,
                  "is not an edge (expected two whole numbers from 0 and no weight, like '3 17', "
                  "in ASCII or UTF-8; start a heading with #)");
    }
    edges.emplace_back(*from, *to);
  });
  if (edges.empty()) throw std::runtime_error(path + " holds no edge");
  return edges;
}

Vertex parse_start(const std::string& text, const Edges& edges) {
  const auto start = parse_vertex(text);
  const auto touches = [&](const auto& edge) {
    return edge.first == start || edge.second == start;
  };
  if (std::ranges::none_of(edges, touches)) {
    throw std::runtime_error("START must be a vertex of the graph, not '" + text + "'");
  }
  return *start;
}

// Collective.
void distribute(pgas::per_pe<Part>& graph, const Edges& edges) {
  const auto link = [](Part& part, Vertex from, Vertex to) { part.neighbours[from].push_back(to); };
  for (const auto& [from, to] : edges) {
    graph.post(owner_of(from), link, from, to);
    graph.post(owner_of(to), link, to, from);
  }
  pgas::quiesce();
}

// Collective. Only PE 0's `start` counts.
void search(pgas::per_pe<Part>& graph, Vertex start) {
  const auto visit = [](Part& part, Vertex vertex, size_t distance) {
    if (part.distances.try_emplace(vertex, distance).second) part.newly_reached.push_back(vertex);
  };
  if (pgas::my_pe() == 0) graph.post(owner_of(start), visit, start, size_t{0});
  for (size_t distance = 1;; distance++) {
    pgas::quiesce();
    // Taken before the next wait, in which a quicker PE's visits may already run.
    const std::vector<Vertex> frontier = std::exchange(graph->newly_reached, {});
    if (pgas::team::world().reduce(frontier.size()) == 0) return;
    for (const Vertex vertex : frontier) {
      for (const Vertex next : graph->neighbours.at(vertex)) {
        graph.post(owner_of(next), visit, next, distance);
      }
    }
  }
}

pgas::future<Distances> gather(const pgas::per_pe<Part>& graph) {
  const auto report = [](const Part& part) { return part.distances; };
  Distances all;
  for (int pe = 0; pe < pgas::n_pes(); pe++) all.merge(co_await graph.rpc(pe, report));
  co_return all;
}

Distances search_serially(const Edges& edges, Vertex start) {
  Neighbours neighbours;
  for (const auto& [from, to] : edges) {
    neighbours[from].push_back(to);
    neighbours[to].push_back(from);
  }
  Distances distances{{start, 0}};
  for (std::queue<Vertex> queue({start}); !queue.empty(); queue.pop()) {
    const size_t distance = distances[queue.front()] + 1;
    for (const Vertex next : neighbours[queue.front()]) {
      if (distances.try_emplace(next, distance).second) queue.push(next);
    }
  }
  return distances;
}

void check_and_print(const Distances& distances, const Edges& edges, Vertex start) {
  if (distances != search_serially(edges, start)) {
    throw std::runtime_error("WRONG: the result differs from a serial search");
  }
  for (const auto& [vertex, distance] : distances) std::cout << vertex << ' ' << distance << '\n';
  if (!std::cout.flush()) throw std::runtime_error("cannot write the result");
  std::cerr << "reached " << distances.size() << " vertices from " << start << " on "
            << pgas::n_pes() << " PEs: correct\n";
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;  // From here on, an exception on any PE ends the job with its message.
  const bool is_reader = pgas::my_pe() == 0;
  Edges edges;
  Vertex start = 0;
  if (is_reader) {
    if (argc != 2 && argc != 3) throw std::runtime_error("usage: bfs EDGE_FILE [START]");
    edges = read_edges(argv[1]);
    start = argc == 3 ? parse_start(argv[2], edges) : edges.front().first;
  }

  pgas::per_pe<Part> graph;
  distribute(graph, edges);
  search(graph, start);
  if (is_reader) check_and_print(gather(graph).get(), edges, start);
}
