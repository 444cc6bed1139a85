#include "precision/norms.hpp"

#include "graph/operator_kinds.hpp"

namespace trtdyno::precision {
namespace {

bool is_mean_or_sum(const Node* node) {
  return is_op(node,
               {"ReduceSum", "ReduceMean", "ReduceSumSquare", "ReduceL2", "GlobalAveragePool"});
}

bool is_square(const Node* node) {
  return is_op(node, {"Pow"}) || (is_op(node, {"Mul"}) && node->input(0) == node->input(1));
}

bool is_small_step(const Node* node) {
  return graph::is_arithmetic(node) || graph::is_movement(node) || is_op(node, {"Relu"});
}

class NormFinder {
 public:
  explicit NormFinder(const GraphIndex& index) : index_(index) {
    for (const Node* node : index.nodes()) classify(*node);
  }

  std::vector<SpelledNorm> run() {
    std::vector<SpelledNorm> norms;
    for (const Node* node : index_.nodes()) {
      if (is_moment(node) && !taken_.contains(node)) norms.push_back(gather_from(*node));
    }
    return norms;
  }

 private:
  bool is_fixed(const std::string& value) const {
    return !index_.is_float(value) || index_.constant(value) != nullptr || fixed_.contains(value);
  }

  bool is_statistic(const std::string& value) const { return statistics_.contains(value); }

  /// A statistic is a mean or a sum, or is computed from those and constants alone.
  void classify(const Node& node) {
    const auto fixed = [&](const std::string& value) { return is_fixed(value); };
    const auto no_data = [&](const std::string& value) {
      return fixed(value) || is_statistic(value);
    };
    if (std::ranges::all_of(node.input(), fixed) && !is_op(&node, {"Gather", "If", "Loop"})) {
      fixed_.insert(node.output().begin(), node.output().end());
    } else if (is_mean_or_sum(&node) ||
               (is_small_step(&node) && std::ranges::all_of(node.input(), no_data) &&
                !std::ranges::all_of(node.input(), fixed))) {
      statistics_.insert(node.output().begin(), node.output().end());
    }
  }

  /// The nodes from `value` back to the first that is no mere rearrangement, which comes last.
  std::vector<const Node*> way_back(const std::string& value) const {
    std::vector<const Node*> way{index_.producer(value)};
    while (is_op(way.back(), {"Reshape", "Transpose", "Flatten", "Cast", "Identity", "Abs"}))
      way.push_back(index_.producer(way.back()->input(0)));
    return way;
  }

  bool is_moment(const Node* node) const {
    return is_op(node, {"ReduceSumSquare", "ReduceL2"}) ||
           (is_mean_or_sum(node) && is_square(way_back(node->input(0)).back()));
  }

  bool reads_statistic(const Node* node) const {
    return is_small_step(node) && std::ranges::any_of(node->input(), [&](const auto& value) {
             return is_statistic(value);
           });
  }

  /// The square before a moment, and the subtraction of the mean before that.
  std::vector<const Node*> lead_up_to(const Node& moment) const {
    std::vector<const Node*> nodes;
    std::string value = moment.input(0);
    if (!is_op(&moment, {"ReduceSumSquare", "ReduceL2"})) {
      nodes = way_back(value);
      value = nodes.back()->input(0);
    }
    if (const auto way = way_back(value);
        is_op(way.back(), {"Sub", "Add"}) && reads_statistic(way.back()))
      nodes.insert(nodes.end(), way.begin(), way.end());
    return nodes;
  }

  std::vector<const Node*> neighbours_of(const Node& node, const SpelledNorm& norm) const {
    std::vector<const Node*> next =
        is_moment(&node) ? lead_up_to(node) : std::vector<const Node*>();
    for (const std::string& input : node.input()) {
      if (is_statistic(input) && !is_mean_or_sum(&node)) next.push_back(index_.producer(input));
    }
    for (const Node* reader : index_.readers(node.output(0))) {
      // TensorFlow folds the mean into a shift, x * a + (b - mean * a), whose terms cancel.
      const auto is_own = [&](const auto& value) {
        return holds(norm.nodes, index_.producer(value));
      };
      if ((is_statistic(node.output(0)) && is_small_step(reader)) ||
          (is_op(reader, {"Add", "Sub"}) && std::ranges::all_of(reader->input(), is_own)))
        next.push_back(reader);
    }
    return next;
  }

  SpelledNorm gather_from(const Node& moment) {
    SpelledNorm norm;
    for (std::vector<const Node*> open{&moment}; !open.empty();) {
      const Node* const node = open.back();
      open.pop_back();
      if (!taken_.insert(node).second) continue;
      norm.nodes.push_back(node);
      if (is_moment(node)) norm.moments.push_back(node);
      norm.cancels |= is_op(node, {"Sub", "Add"}) && is_statistic(node->input(0)) &&
                      is_statistic(node->input(1));
      std::ranges::copy(neighbours_of(*node, norm), std::back_inserter(open));
    }
    return norm;
  }

  const GraphIndex& index_;
  std::unordered_set<std::string> fixed_;
  std::unordered_set<std::string> statistics_;
  std::unordered_set<const Node*> taken_;
};

}  // namespace

std::vector<SpelledNorm> find_spelled_norms(const GraphIndex& index) {
  return NormFinder(index).run();
}

}  // namespace trtdyno::precision
