#pragma once

#include <map>
#include <optional>
#include <set>

#include "graph/graph.hpp"
#include "rewrite/evaluator.hpp"
#include "rewrite/target.hpp"
#include "trtdyno/recipe.hpp"
#include "trtdyno/result/precision.hpp"

namespace trtdyno::rewrite {

/// The stock plugin that a parser needs if it has no instance norm of its own.
inline constexpr const char* kInstanceNormPlugin = "InstanceNormalization_TRT";

/// What a graph is rewritten for.
struct Aim {
  /// With none, nothing needs repair.
  std::optional<Target> target;
  bool simplifies = false;
  /// The graph is to get Q/DQ.
  bool quantises = false;
  /// The inputs' shapes that it has to take, as far as the user has said. An extent may be -1.
  Profile shapes;
  /// The values, nodes and operators in the user's options, each with at most one `*`.
  Names named;
  /// The operators that a loaded plugin gives. Nothing where that is not known.
  std::optional<std::set<std::string>> plugins;

  /// Pins `shapes` even where no repair needs that.
  bool pins = false;
  /// Keeps the very levels of Q/DQ with a zero point, though their layers then run in floats.
  bool keeps_levels = false;

  bool names(const std::string& name) const;
};

struct Changes {
  struct Origin {
    std::string node;
    std::string op_type;
  };
  std::vector<Rewrite> rewrites;
  /// The user's node that each new one stands for, by their labels.
  std::map<std::string, Origin> origins;

  void add(const Rewrite& rewrite);
  void add(const Changes& later);
  bool is_exact() const;
  /// The graph may no longer take, or be right for, other shapes than the aim's.
  bool holds_only_for_shapes() const;
};

struct Rewritten {
  graph::Graph graph;
  Changes changes;
};

/// Repairs what the target would refuse or misread, and simplifies if asked. Rejects a graph that
/// the target still would, naming every node.
Rewritten rewrite(const graph::Graph& source, const Aim& aim, Evaluator& evaluator);

}  // namespace trtdyno::rewrite
