#pragma once

#include "core/text.hpp"
#include "graph/graph.hpp"
#include "trtdyno/error.hpp"

// Each pass is one function in one file, from a Graph to a Graph.
namespace trtdyno::rewrite {

using graph::Graph;

/// Replaces each call of a local function by its body.
Graph inline_functions(Graph graph);

/// Makes every FP32 constant an initialiser, and no initialiser an input.
Graph gather_constants(Graph graph);

/// Writes out the zeros of sparse constants.
Graph densify(Graph graph);

/// Replaces opset 18's GroupNormalization, which ONNX has withdrawn.
Graph lower_old_group_norms(Graph graph);

/// Drops the initialisers that nothing reads.
Graph remove_unused_constants(Graph graph);

/// Brings ONNX's own operators to a later opset. Every value keeps its name. Throws OpsetError.
Graph raise_opset(Graph graph, int opset);

/// Raises an opset that is older than runtimes accept.
Graph with_runnable_opset(Graph graph);

/// Adds these values of the main graph to its outputs. Rejects one whose type is not known.
Graph expose(Graph graph, const Names& values);

/// Adds and removes outputs by their names, which may hold one `*`.
Graph choose_outputs(Graph graph, const Names& marked, const Names& excluded);

/// Puts FP32 wherever there is FP16 or BF16, the inputs and outputs too.
Graph widen_to_fp32(Graph graph);

/// The same between the inputs and outputs, with each such value rounded to its old type. ONNX
/// Runtime's CPU kernels would keep it in FP32, and so hide what a GPU loses.
Graph emulate_half(Graph graph);

/// Puts FP32 wherever there is FP64, the inputs and outputs too.
Graph narrow_to_fp32(Graph graph);

/// Casts the FP32 inputs and outputs that `source` has in another floating-point type.
Graph with_port_types(Graph graph, const Graph& source);

/// The last pass over what was made from `source`: the lowest IR version, and only shapes that
/// hold. Rejects a graph that ONNX's checker refuses, if it takes the source.
Graph finalise(Graph graph, const Graph& source);

/// ONNX has no way to convert some node; the text is its own.
class OpsetError : public InputError {
 public:
  using InputError::InputError;
};

/// For each of `values` that lies inside an If or a Loop, the main graph gets its largest
/// magnitude, or 0 where it was not computed, under inner_peak_name().
graph::Graph with_inner_peaks(graph::Graph graph, const Names& values);
std::string inner_peak_name(const std::string& value);

}  // namespace trtdyno::rewrite
