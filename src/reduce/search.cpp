#include "reduce/search.hpp"

#include <algorithm>
#include <map>

namespace trtdyno::reduce {
namespace {

using Fails = std::function<bool(const NodePlaces&)>;

NodePlaces shortest_start(const NodePlaces& nodes, const Fails& fails) {
  std::ptrdiff_t passing = 0;
  std::ptrdiff_t failing = std::ssize(nodes);
  while (failing - passing > 1) {
    const std::ptrdiff_t middle = (passing + failing) / 2;
    (fails({nodes.begin(), nodes.begin() + middle}) ? failing : passing) = middle;
  }
  return {nodes.begin(), nodes.begin() + failing};
}

/// The cause is most often near, so this doubles from the end.
NodePlaces short_end(const NodePlaces& nodes, const Fails& fails) {
  for (std::ptrdiff_t count = 1; count < std::ssize(nodes); count *= 2) {
    if (NodePlaces end(nodes.end() - count, nodes.end()); fails(end)) return end;
  }
  return nodes;
}

/// Zeller and Hildebrandt's ddmin, by complements. The last node stays.
NodePlaces without_spare_nodes(NodePlaces nodes, const Fails& fails) {
  for (std::ptrdiff_t size = std::ssize(nodes) / 2; size > 0; size /= 2) {
    for (std::ptrdiff_t start = 0; start + 1 < std::ssize(nodes);) {
      NodePlaces fewer = nodes;
      fewer.erase(fewer.begin() + start,
                  fewer.begin() + std::min(start + size, std::ssize(nodes) - 1));
      fails(fewer) ? void(nodes = std::move(fewer)) : void(start += size);
    }
  }
  return nodes;
}

}  // namespace

NodePlaces shrink(NodePlaces nodes, const Fails& fails,
                  const std::function<NodePlaces(const NodePlaces&)>& ancestors) {
  std::map<NodePlaces, bool> known{{nodes, true}};
  const Fails once = [&](const NodePlaces& some) {
    if (!known.contains(some)) known[some] = fails(some);
    return known.at(some);
  };
  nodes = shortest_start(nodes, once);
  if (once({nodes.back()})) return {nodes.back()};
  if (NodePlaces line = ancestors(nodes); once(line)) nodes = std::move(line);
  return without_spare_nodes(short_end(nodes, once), once);
}

}  // namespace trtdyno::reduce
