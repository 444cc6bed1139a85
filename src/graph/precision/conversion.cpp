#include <onnx/inliner/inliner.h>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "graph/precision/steps.hpp"

namespace trtdyno::graph {
namespace {

/// The type that a node computes in; nothing if it does not compute in floating point.
std::optional<DType> precision_of(const Node& node, const GraphIndex& index) {
  if (is_op(&node, {"Cast", "Constant", "Shape", "Size", "QuantizeLinear", "DequantizeLinear"}))
    return std::nullopt;
  const Node* const source = node.input_size() > 1 ? index.producer(node.input(1)) : nullptr;
  if (is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul"}) &&
      is_op(source, {"DequantizeLinear"}))
    return dtype_from_onnx(index.type(source->input(0)));
  for (const auto* values : {&node.output(), &node.input()}) {
    for (const std::string& value : *values) {
      if (const auto dtype = dtype_from_onnx(index.type(value)); dtype && is_floating(*dtype))
        return dtype;
    }
  }
  return std::nullopt;
}

void count_nodes(const onnx::ModelProto& model, Conversion& report) {
  const GraphIndex index(model);
  std::map<std::string, std::string> by_label;
  for (const Node* node : index.nodes()) {
    if (const auto dtype = precision_of(*node, index))
      ++report.nodes[by_label[label_of(*node)] = traits(*dtype).short_name];
  }
  for (KeptNode& kept : report.kept) {
    if (kept.precision.empty())
      kept.precision = by_label.contains(kept.node) ? by_label.at(kept.node) : "float";
  }
  report.opset = opset_of(model);
}

}  // namespace

std::unordered_map<const Node*, DType> pinned_nodes(const GraphIndex& index, const Target& target) {
  if (target.pins.empty() && target.in_fp32.empty()) return {};
  std::set<std::string> known;
  for (const Node* node : index.nodes()) known.insert({label_of(*node), node->op_type()});
  const auto pins = expand_keys("--layer-precision", "node or operator", target.pins,
                                {known.begin(), known.end()});
  std::unordered_map<const Node*, DType> pinned;
  for (const Node* node : index.nodes()) {
    // An exact operator still wins over a pattern that fits the name.
    const bool by_name =
        target.pins.contains(label_of(*node)) || !target.pins.contains(node->op_type());
    const auto pin = pins.find(by_name ? label_of(*node) : node->op_type());
    if (pin != pins.end()) pinned[node] = pin->second;
    if (node->output_size() > 0 && target.in_fp32.contains(node->output(0)))
      pinned[node] = DType::float32;
  }
  return pinned;
}

void check_pins(const OnnxModel& model, const Target& target) {
  if (target.pins.empty()) return;
  for (const auto& [name, dtype] : target.pins) {
    if (dtype != DType::float32 && dtype != target.half && dtype != target.narrow)
      reject("--layer-precision: {} is not used in this conversion; add it to --precision",
             traits(dtype).short_name);
  }
  const Editable editable(model);
  pinned_nodes(GraphIndex(editable.proto()), target);
}

Rewritten inline_functions(const OnnxModel& model) {
  Editable editable(model);
  try {
    onnx::inliner::InlineLocalFunctions(editable.proto(), true);
  } catch (const std::runtime_error& error) {
    reject("the model's functions cannot be inlined ({}); export it without them",
           printable(error.what()));
  }
  return std::move(editable).finish();
}

Names values_to_calibrate(const OnnxModel& model) {
  Editable editable(model);
  gather_constants(editable);
  editable.infer_types();
  const GraphIndex index(editable.proto());
  std::set<std::string> values;
  for (const Node& node : editable.proto().graph().node()) {
    if (!is_op(&node, {"Conv", "ConvTranspose", "Gemm", "MatMul", "MaxPool", "Concat", "Add"}))
      continue;
    for (int place = 0; place < node.input_size(); ++place) {
      const std::string& input = node.input(place);
      const bool residual =
          node.input_size() == 2 &&
          is_op(index.producer(node.input(1 - place % 2)), {"Conv", "BatchNormalization"});
      if (index.is_float(input) && index.constant(input) == nullptr &&
          (residual || !is_op(&node, {"Add"})))
        values.insert(input);
    }
  }
  return {values.begin(), values.end()};
}

Converted convert(const OnnxModel& model, const Target& target) {
  Editable editable(model);
  editable.infer_types();
  raise_opset(editable, target);
  gather_constants(editable);
  editable.infer_types();
  Conversion report;
  if (target.narrow) {
    equalise(editable, target.divisors);
    quantise(editable, target, report);
    editable.infer_types();
  }
  if (target.half) make_half(editable, target, report);
  remove_unused_constants(editable.proto());
  editable.infer_types();
  count_nodes(editable.proto(), report);
  return {std::move(editable).finish(), report};
}

}  // namespace trtdyno::graph
