#include "prepare/mending.hpp"

#include "core/text.hpp"
#include "precision/fault_search.hpp"
#include "prepare/conversion_check.hpp"
#include "runtime/model_data.hpp"
#include "tasks/verdict.hpp"

namespace trtdyno::prepare {
namespace {

using precision::kLeastQuantised;
using precision::Plan;

/// Each takes in one more sample that fails.
constexpr int kMostMendings = 5;
/// Attention is left out if that leaves less than this share of the harm.
constexpr double kHarmWithoutAttention = 0.8;

Plan keeping_in_fp32(Plan plan, const Names& nodes) {
  for (const std::string& key : nodes) {
    precision::NodePlan& node = plan.nodes.at(key);
    node.half = false;
    node.needs_fp32 = true;
    node.why_fp32 = "in 16 bits it spoils the outputs on a sample";
  }
  precision::keep_fp32_layers_whole(plan);
  return plan;
}

Plan leaving_out(Plan plan, const Names& layers) {
  for (const std::string& key : layers) {
    plan.nodes.at(key).quantised = false;
    plan.nodes.at(key).why_unquantised = "rounding it spoils the outputs on a sample";
  }
  return plan;
}

precision::Arithmetic arithmetic_of(const Plan& plan, const graph::OnnxModel& source) {
  precision::Arithmetic arithmetic =
      std::max(precision::Arithmetic::fp16, precision::arithmetic_in(source));
  for (const precision::NumberFormat* format : {plan.half, plan.quantised})
    arithmetic = format != nullptr ? std::max(arithmetic, format->arithmetic) : arithmetic;
  return arithmetic;
}

class Mender {
 public:
  Mender(const graph::Graph& graph, Plan& plan, Calibrator& calibrator, const Reporter& reporter)
      : graph_(graph),
        plan_(plan),
        reporter_(reporter),
        checker_(calibrator, arithmetic_of(plan, runtime::onnx_of(calibrator.model())), reporter) {}

  OutputCheck run() {
    for (int round = 0;; ++round) {
      OutputCheck check = checker_.judge(converted(plan_));
      if (round == kMostMendings || !tasks::is_mismatch(check) ||
          !(widen_halves(check) || widen_attention(check) || widen_layers(check)))
        return check;
    }
  }

 private:
  graph::Graph converted(Plan plan) const {
    return precision::apply_plan(graph_, std::move(plan)).graph;
  }

  Plan plan_without(const Names& layers) const {
    Plan plan = leaving_out(plan_, layers);
    precision::decide_lone_stem(graph_, plan);
    return plan;
  }

  bool widen_halves(const OutputCheck& check) {
    const Names at_fault = precision::find_nodes_at_fault(
        precision::free_half_nodes(graph_, plan_), [&](const Names& kept) {
          return checker_.passes_on_worst(converted(keeping_in_fp32(plan_, kept)));
        });
    if (at_fault.empty()) return false;
    reporter_.note(
        "kept-for-outputs", "keeping {0} in FP32, since in 16 bits the outputs were wrong: {1}",
        plural(at_fault.size(), "more node"), check.summary, fmt::arg("nodes", at_fault.size()));
    plan_ = keeping_in_fp32(plan_, at_fault);
    return true;
  }

  bool widen_attention(const OutputCheck& check) {
    const Names products = precision::free_attention_products(graph_, plan_);
    return !products.empty() &&
           checker_.harm_on_worst(converted(leaving_out(plan_, products))) <
               kHarmWithoutAttention * checker_.harm_on_worst(converted(plan_)) &&
           leave_out(products, check);
  }

  bool widen_layers(const OutputCheck& check) {
    if (quantised_share(plan_) <= kLeastQuantised || plan_.quantised->is_in_blocks()) return false;
    const Names layers = precision::free_quantised_layers(graph_, plan_);
    const auto harm_of = [&](const Names& alone) {
      Names others = layers;
      std::erase_if(others, [&](const std::string& layer) { return holds(alone, layer); });
      return checker_.harm_on_worst(converted(leaving_out(plan_, others)));
    };
    Names at_fault;
    for (const std::string& layer : precision::find_most_harmful(layers, harm_of)) {
      at_fault.push_back(layer);
      if (quantised_share(plan_without(at_fault)) < kLeastQuantised) at_fault.pop_back();
    }
    return leave_out(at_fault, check);
  }

  bool leave_out(const Names& at_fault, const OutputCheck& check) {
    if (at_fault.empty()) return false;
    reporter_.note(
        "left-out-for-outputs", "leaving {0} without Q/DQ, since the outputs were wrong: {1}",
        plural(at_fault.size(), "more layer"), check.summary, fmt::arg("nodes", at_fault.size()));
    plan_ = plan_without(at_fault);
    return true;
  }

  const graph::Graph& graph_;
  Plan& plan_;
  const Reporter& reporter_;
  ConversionCheck checker_;
};

}  // namespace

OutputCheck check_and_mend(const graph::Graph& graph, Plan& plan, Calibrator& calibrator,
                           const Reporter& reporter) {
  return Mender(graph, plan, calibrator, reporter).run();
}

}  // namespace trtdyno::prepare
