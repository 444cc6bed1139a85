// A value inside a branch or a loop cannot be an output, but its peak can be handed outwards.
#include "core/text.hpp"
#include "graph/graph_index.hpp"
#include "graph/traversal.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {
namespace {

class PeakLifter {
 public:
  PeakLifter(graph::Graph& model, const Names& values)
      : model_(model), index_(model), wanted_(values.begin(), values.end()) {}

  void run() {
    onnx::GraphProto& main = *model_.proto().mutable_graph();
    for (const auto& [value, peak] : peaks_in(main, false))
      add(main, "Identity", {peak}, inner_peak_name(value));
  }

 private:
  /// The name of a scalar, by the value whose peak it is.
  using Peaks = std::map<std::string, std::string>;

  static void declare(onnx::ValueInfoProto& value, const std::string& name) {
    value.set_name(name);
    value.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  }

  std::string add(onnx::GraphProto& graph, const std::string& op_type, const Names& inputs,
                  const std::string& name = "peak") {
    const std::string output = index_.fresh_name(name);
    graph::Node& node = *graph.add_node() = graph::make_node(op_type, inputs, output);
    if (op_type == "ReduceMax") graph::set_int_attribute(node, "keepdims", 0);
    declare(*graph.add_value_info(), output);
    return output;
  }

  std::string zero(onnx::GraphProto& graph) {
    onnx::TensorProto& constant = *graph.add_initializer();
    constant.set_name(index_.fresh_name("zero"));
    model_.write(constant, Tensor(DType::float32, {}));
    return add(graph, "Identity", {constant.name()});
  }

  Peaks peaks_in(onnx::GraphProto& graph, bool nested) {
    Peaks peaks;
    const auto take = [&](const std::string& value) {
      if (nested && wanted_.contains(value))
        peaks[value] = add(graph, "ReduceMax", {add(graph, "Abs", {value})});
    };
    const int count = graph.node_size();
    for (const auto& input : graph.input()) take(input.name());
    for (int place = 0; place < count; ++place) {
      graph::Node& node = *graph.mutable_node(place);
      for (const std::string& output : node.output()) take(output);
      if (graph::is_op(&node, {"If", "Loop"})) peaks.merge(lift(node, graph));
    }
    return peaks;
  }

  /// A branch that lacks the value gives 0, and a loop gives one for each turn.
  Peaks lift(graph::Node& node, onnx::GraphProto& outer) {
    Peaks lifted;
    const std::vector<onnx::GraphProto*> bodies = graph::subgraphs_of(node);
    std::vector<Peaks> inner;
    for (onnx::GraphProto* body : bodies) inner.push_back(peaks_in(*body, true));
    for (std::size_t at = 0; at < bodies.size(); ++at) {
      for (const auto& [value, peak] : inner[at]) {
        for (onnx::GraphProto* body : bodies)
          declare(*body->add_output(), body == bodies[at] ? peak : zero(*body));
        const std::string output = index_.fresh_name("peaks");
        node.add_output(output);
        declare(*outer.add_value_info(), output);
        lifted[value] = add(outer, "Max", {add(outer, "ReduceMax", {output}), zero(outer)});
      }
    }
    return lifted;
  }

  graph::Graph& model_;
  graph::GraphIndex index_;
  std::set<std::string> wanted_;
};

}  // namespace

std::string inner_peak_name(const std::string& value) { return "the peak of " + value; }

graph::Graph with_inner_peaks(graph::Graph graph, const Names& values) {
  PeakLifter(graph, values).run();
  return graph;
}

}  // namespace trtdyno::rewrite
