// Searches an undirected graph breadth first. Prints each vertex that it reaches, and its distance.
//
// Every PE reads a share of the edges into a pgas::map. Each round visits the vertices of the
// frontier at their owners, and those that are new put their neighbours into the next frontier.
//
//   oshc++ -std=c++20 -O3 bfs.cpp -o bfs && oshrun ./bfs edges.txt [START]
#include <optional>
#include <pgas/pgas.hpp>
#include <string>
#include <utility>
#include <vector>

#include "edge_list.hpp"
#include "report.hpp"
#include "text.hpp"

namespace {

using Neighbours = std::vector<Vertex>;
using Graph = pgas::map<Vertex, Neighbours>;

// Collective. Returns the first vertex in the file.
Vertex read_graph(const std::string& file, Graph& graph) {
  const auto link = [](Neighbours& neighbours, Vertex other) { neighbours.push_back(other); };
  std::optional<Vertex> first;
  for_each_edge({file}, [&](Edge edge) {
    if (!first) first = edge.from;
    graph.update(edge.from, link, edge.to);
    graph.update(edge.to, link, edge.from);
  });
  graph.quiesce();
  return *pgas::team::world().reduce(first, [](auto a, auto b) { return a ? a : b; });
}

// Collective. A visit uses up the vertex's neighbours, so that a second visit leads nowhere.
pgas::map<Vertex, size_t> search(Graph graph, Vertex start) {
  const auto visit = [](Neighbours& neighbours, pgas::set<Vertex>& next) {
    for (const Vertex vertex : std::exchange(neighbours, {})) next.insert(vertex);
  };
  pgas::map<Vertex, size_t> distances;
  pgas::set<Vertex> frontier;
  frontier.insert(start);
  for (size_t distance = 0; frontier.size() != 0; distance++) {
    pgas::set<Vertex> next;
    for (const Vertex vertex : frontier.local()) {
      distances.insert(vertex, distance);  // A vertex keeps the first distance that it gets.
      graph.update(vertex, visit, next);
    }
    pgas::quiesce();
    frontier = std::move(next);
  }
  return distances;
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  if (argc != 2 && argc != 3) fail("usage: bfs EDGE_FILE [START]");

  Graph graph;
  std::optional<Vertex> start = read_graph(argv[1], graph);
  if (argc == 3) {
    start = parse_whole(argv[2]);
    if (!start || !graph.contains(*start).get()) {
      fail("START must be a vertex of the graph, not '" + std::string(argv[2]) + "'");
    }
  }

  const auto distances = search(std::move(graph), *start);
  print_sorted(distances, "reached " + std::to_string(distances.size()) + " vertices from " +
                              std::to_string(*start));
}
