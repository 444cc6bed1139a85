#include "rewrite/rewrite.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "graph/onnx_model.hpp"
#include "graph/traversal.hpp"
#include "rewrite/folding.hpp"
#include "rewrite/passes.hpp"
#include "rewrite/prune.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/shapes.hpp"
#include "rewrite/simplify/rules.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr std::size_t kMostNodesNamed = 8;

std::vector<Rule> repairs(const Graph& source, const Aim& aim, Evaluator& evaluator) {
  return {{"constant-operands", &fold_needed_constants},
          {"empty-shapes", &fold_scalar_of_shape},
          {"known-branches", &take_known_branch},
          {"squeeze-axes", give_squeeze_axes(source, evaluator)},
          {"misread-attributes", &avoid_misreading},
          {"repeated-constants", &broadcast_repeated_constant},
          {"half-constants", &state_half_constants},
          {"norms", &spell_out_norm},
          {"activations", &spell_out_activation},
          {"antialiased-resize", &resize_by_products},
          {"col2im", &col2im_by_convolution},
          {"sequences", unpack_sequences()},
          {"dynamic-quantisation", &undo_dynamic_quantisation},
          {"qlinear-operators", &wrap_in_qdq},
          {aim.keeps_levels ? "shifted-qdq" : "symmetric-qdq", &make_qdq_symmetric},
          {"float-convolutions", &convolve_in_floats},
          {"gain-before-qdq", &write_gain_as_batch_norm},
          {"narrow-integers", widen_narrow_integers()},
          {"fused-operators", &split_fused_operator},
          {"fused-attention", &split_fused_attention},
          {"function-operators", &expand_function},
          {"older-opset", &write_in_older_opset}};
}

/// Sharing comes last, so that it remembers only nodes that stay.
std::vector<Rule> simplifications() {
  std::vector<Rule> rules{{"constants", &fold_constants},
                          {"known-branches", &take_known_branch},
                          {"idle-nodes", &remove_idle_node},
                          {"shape-arithmetic", &simplify_shape_arithmetic},
                          {"layout-changes", &merge_layout_changes},
                          {"slices-as-split", &split_instead_of_slices},
                          {"space-to-depth", &fold_space_to_depth},
                          {"fusion", &fuse_spelled_operator},
                          {"common-values", share_common_values()}};
  for (Rule& rule : rules) {
    rule.apply = [apply = std::move(rule.apply)](const Node& node, Rewriter& next) {
      if (!next.is_named(node)) apply(node, next);
    };
  }
  return rules;
}

/// The rules write what they need in opset 13, and layer norms in 17.
int opset_for_rules(const Graph& graph, const Aim& aim) {
  int needed = 0;
  graph::for_each_node(graph.proto(), [&](const Node& node, bool) {
    if (aim.plugins && aim.plugins->contains(node.op_type())) return;
    const bool is_runtimes = node.domain() == "com.microsoft";
    if (is_runtimes || contains(node.op_type(), "uantizeLinear") ||
        contains(node.op_type(), "ToSequence"))
      needed =
          std::max(needed, is_runtimes && contains(node.op_type(), "LayerNormalization") ? 17 : 13);
  });
  return needed;
}

bool has_doubles(const Graph& graph) {
  const graph::OnnxModel described = graph::describe(graph);
  return described.types.contains(DType::float64);
}

/// What concerns the model as a whole.
void repair_model(Graph& graph, const Aim& aim, Changes& changes) {
  const onnx::ModelProto& model = graph.proto();
  const auto is_double = [](const auto& port) {
    return port.type().tensor_type().elem_type() == onnx::TensorProto::DOUBLE;
  };
  if (has_doubles(graph)) {
    // Inside a graph, the parsers narrow it likewise.
    changes.add({"float64", 1,
                 std::ranges::none_of(model.graph().input(), is_double) &&
                     std::ranges::none_of(model.graph().output(), is_double)});
    graph = narrow_to_fp32(std::move(graph));
  }
  changes.add({"unrelated-dimensions", unname_dimensions(graph), true});
  try {
    graph = raise_opset(graph, opset_for_rules(graph, aim));
  } catch (const OpsetError&) {  // NOLINT(bugprone-empty-catch): few rules need it
  }
}

struct Attempt {
  Rewritten rewritten;
  /// The nodes that the target would not take, by their operator and the reason.
  std::map<std::pair<std::string, std::string>, Names> obstacles;
  std::size_t branches = 0;
};

void find_obstacles(Attempt& attempt, const Aim& aim, Evaluator& evaluator) {
  const auto look = [&](const Node& node, Rewriter& next) {
    attempt.branches += is_op(&node, {"If"}) ? 1 : 0;
    const std::string why = find_obstacle(node, next);
    if (why.empty()) return;
    const auto& origins = attempt.rewritten.changes.origins;
    const auto origin = origins.find(graph::label_of(node));
    attempt
        .obstacles[{graph::OperatorId{graph::plain_domain(node.domain()), node.op_type()}.label(),
                    why}]
        .push_back(quote(origin != origins.end() ? origin->second.node : graph::label_of(node)));
  };
  Rewriter::run(attempt.rewritten.graph, {{"", look}}, aim, evaluator);
}

Attempt attempt_rewrite(Graph graph, const Aim& aim, bool pins, Evaluator& evaluator) {
  Changes changes;
  if (pins) changes.add({"pinned-dimensions", pin_dimensions(graph, aim.shapes), true});
  if (aim.target) {
    repair_model(graph, aim, changes);
    changes.add(Rewriter::run(graph, repairs(graph, aim, evaluator), aim, evaluator));
    for (auto& imported : *graph.proto().mutable_opset_import()) {
      if (!graph::plain_domain(imported.domain()).empty() ||
          imported.version() <= aim.target->newest_opset())
        continue;
      imported.set_version(aim.target->newest_opset());
      changes.add({"older-opset", 1, true});
    }
  }
  if (aim.simplifies) changes.add({"dead-nodes", prune(graph, aim), true});
  // One rule's result may serve another that came before it.
  for (int round = 0; aim.simplifies && round < 2; ++round)
    changes.add(Rewriter::run(graph, simplifications(), aim, evaluator));
  // Folding may have made more such constants.
  if (aim.simplifies && aim.target && !aim.target->has(Feature::batched_constants))
    changes.add(Rewriter::run(graph, {{"repeated-constants", &broadcast_repeated_constant}}, aim,
                              evaluator));
  if (aim.quantises)
    changes.add(Rewriter::run(graph, {{"frozen-norms", &fold_frozen_norm}}, aim, evaluator));
  Attempt attempt{{std::move(graph), std::move(changes)}};
  if (aim.target) find_obstacles(attempt, aim, evaluator);
  return attempt;
}

[[noreturn]] void refuse(const Attempt& attempt, const Target& target) {
  std::string text = fmt::format("{} cannot build the model", target.title());
  for (auto [kind, nodes] : attempt.obstacles) {
    const std::size_t count = nodes.size();
    nodes.resize(std::min(count, kMostNodesNamed));
    text += fmt::format(
        "\n  {} {}{}: {}.", printable(kind.first), join(nodes),
        count > nodes.size() ? fmt::format(" and {} more", count - nodes.size()) : "", kind.second);
  }
  reject("{}", text);
}

}  // namespace

bool Aim::names(const std::string& name) const {
  return !name.empty() && std::ranges::any_of(named, [&](const std::string& pattern) {
    return matches(pattern, name);
  });
}

void Changes::add(const Rewrite& rewrite) {
  if (rewrite.count == 0) return;
  Rewrite* const known = find_named(rewrites, rewrite.name);
  if (known == nullptr) {
    rewrites.push_back(rewrite);
    return;
  }
  known->count += rewrite.count;
  known->exact &= rewrite.exact;
}

void Changes::add(const Changes& later) {
  for (const Rewrite& rewrite : later.rewrites) add(rewrite);
  for (const auto& [label, origin] : later.origins) {
    const auto earlier = origins.find(origin.node);
    origins[label] = earlier != origins.end() ? Origin(earlier->second) : origin;
  }
}

bool Changes::is_exact() const { return std::ranges::all_of(rewrites, &Rewrite::exact); }

bool Changes::holds_only_for_shapes() const {
  return find_named(rewrites, "pinned-dimensions") != nullptr ||
         find_named(rewrites, "squeeze-axes") != nullptr;
}

Rewritten rewrite(const Graph& source, const Aim& aim, Evaluator& evaluator) {
  const Graph plain = inline_functions(with_runnable_opset(densify(source)));
  Attempt best = attempt_rewrite(plain, aim, aim.pins, evaluator);
  if (!aim.pins && (!best.obstacles.empty() || best.branches > 0)) {
    Attempt pinned = attempt_rewrite(plain, aim, true, evaluator);
    if (!best.obstacles.empty() || pinned.branches < best.branches) best = std::move(pinned);
  }
  if (aim.target && !best.obstacles.empty()) refuse(best, *aim.target);
  Changes& changes = best.rewritten.changes;
  const bool takes_functions = !aim.target || aim.target->has(Feature::local_functions);
  if (!changes.rewrites.empty() || !takes_functions)
    changes.add(
        {"local-functions", static_cast<std::size_t>(source.proto().functions_size()), true});
  if (changes.rewrites.empty()) return {source};
  return {finalise(std::move(best.rewritten.graph), source), std::move(changes)};
}

}  // namespace trtdyno::rewrite
