// Computes the PageRank of a directed graph, as NetworkX does. Prints each vertex and its rank.
//
// Every PE reads a share of the edges. A pgas::map numbers the vertices from 0, so that their ranks
// fit in a pgas::array. In each round, every PE pushes rank along the edges that it holds.
//
//   oshc++ -std=c++20 -O3 pagerank.cpp -o pagerank && oshrun ./pagerank edges.txt...
#include <cmath>
#include <iostream>
#include <limits>
#include <pgas/pgas.hpp>
#include <string>
#include <utility>
#include <vector>

#include "edge_list.hpp"
#include "report.hpp"

namespace {

constexpr double kDamping = 0.85;
// The ranks' total error is less than six times their total change in the last round.
constexpr double kTolerance = 1e-12;
// Each round shrinks the error by kDamping, so after this many only rounding changes the ranks.
constexpr int kMostRounds = 200;

struct Graph {
  pgas::array<Vertex> vertices;  // A vertex's place in this array is its index.
  std::vector<size_t> from, to;  // The indices of the ends of this PE's edges.
};

// Collective.
Graph read_graph(const std::vector<std::string>& files) {
  pgas::set<Edge> edges;
  pgas::map<Vertex, size_t> indices;
  for_each_edge(files, [&](Edge edge) {
    edges.insert(edge);
    indices.insert(edge.from, 0);
    indices.insert(edge.to, 0);
  });

  Graph graph{pgas::array<Vertex>(indices.size()), {}, {}};
  size_t unused = pgas::team::world().exclusive_scan(indices.local().size());
  for (auto& [vertex, index] : indices.local()) {
    index = unused++;
    graph.vertices[index] = vertex;
  }
  pgas::quiesce();

  std::vector<Vertex> from, to;
  for (const Edge edge : edges.local()) {
    from.push_back(edge.from);
    to.push_back(edge.to);
  }
  for (const auto index : indices.find(from).get()) graph.from.push_back(*index);
  for (const auto index : indices.find(to).get()) graph.to.push_back(*index);
  return graph;
}

// Collective. Returns the ranks by index.
pgas::array<double> pagerank(const Graph& graph) {
  const size_t n = graph.vertices.size();
  pgas::array<double> degrees(n), ranks(n), shares(n), next(n);
  for (const size_t from : graph.from) degrees[from] += 1;
  ranks.fill(1.0 / n);

  double change = 1;
  for (int round = 0; round < kMostRounds && change > kTolerance; round++) {
    shares.transform(ranks, degrees, [](double rank, double degree) {
      return degree == 0 ? 0 : kDamping * rank / degree;
    });
    next.fill(0);
    const std::vector<double> share = shares.gather(graph.from).get();
    for (size_t edge = 0; edge < share.size(); edge++) next[graph.to[edge]] += share[edge];

    // All vertices share the rest: what damping held back, and the rank of dangling vertices.
    const double rest = (1 - next.reduce()) / n;
    next.transform([&](double pushed) { return pushed + rest; });

    ranks.transform(ranks, next, [](double was, double is) { return std::abs(is - was); });
    change = ranks.reduce();
    std::swap(ranks, next);
  }
  return ranks;
}

}  // namespace

int main(int argc, char** argv) {
  const pgas::job job;
  if (argc < 2) fail("usage: pagerank EDGE_FILE...");

  const Graph graph = read_graph({argv + 1, argv + argc});
  const pgas::array<double> ranks = pagerank(graph);

  pgas::map<Vertex, double> by_vertex;
  ranks.for_each([&](size_t index, double rank) { by_vertex.insert(graph.vertices[index], rank); });
  std::cout.precision(std::numeric_limits<double>::max_digits10);
  print_sorted(by_vertex, "ranked " + std::to_string(ranks.size()) + " vertices");
}
