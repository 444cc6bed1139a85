#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/files.hpp"
#include "core/signature.hpp"
#include "core/stamped_file.hpp"
#include "graph/graph.hpp"

namespace trtdyno::graph {

struct OperatorId {
  std::string domain;  ///< Empty for ONNX's own.
  std::string type;

  auto operator<=>(const OperatorId&) const = default;
  /// "Conv", or "com.microsoft.Attention".
  std::string label() const { return domain.empty() ? type : domain + "." + type; }
};

struct OperatorUse {
  std::size_t count = 0;
  std::string first_node;    ///< The name of one node that uses it.
  bool in_subgraph = false;  ///< That node is inside a branch, a loop or a function.
};

struct WeightTotal {
  std::size_t tensors = 0;
  std::uint64_t elements = 0;
  std::uint64_t bytes = 0;
};

/// A Graph and what is known of it without reading its weights.
/// Counts take in subgraphs and local functions.
struct OnnxModel {
  std::shared_ptr<const Graph> graph;
  /// The file that it was read from. This and the next two are empty for one that a pass made.
  Bytes bytes;
  /// Where external weights are looked for; empty for bytes given with no folder.
  fs::path folder;
  std::vector<StampedFile> weight_files;

  std::int64_t ir_version = 0;
  std::string producer;
  std::map<std::string, std::int64_t> opsets;  ///< By domain.
  std::map<std::string, std::string> metadata;
  Signature signature;
  std::map<OperatorId, OperatorUse> operators;  ///< Calls of local functions are left out.
  std::map<DType, WeightTotal> weights;
  /// Of the inputs, the outputs, the weights and the casts.
  std::set<DType> types;
  Names node_names;

  /// Whether it uses this operator of ONNX's own domain.
  bool uses(const std::string& type) const { return operators.contains({"", type}); }
  bool has_half() const {
    return types.contains(DType::float16) || types.contains(DType::bfloat16);
  }
  bool quantised() const {
    const auto is_qdq = [](const auto& entry) {
      return contains(lowercase(entry.first.type), "quantizelinear");
    };
    return std::ranges::any_of(operators, is_qdq);
  }
};

/// Reads a model's structure. Rejects what is not a whole ONNX model, or lacks external weights.
/// `label` names the model in messages.
OnnxModel read_onnx(Bytes bytes, const fs::path& folder, const std::string& label);

OnnxModel describe(Graph graph);

/// Whether ONNX itself defines the operator, in any opset.
bool is_standard_operator(const OperatorId& id);

/// `Foo (2 nodes, such as "foo_1" in a subgraph)`.
std::string describe_use(const OperatorId& id, const OperatorUse& use);

}  // namespace trtdyno::graph
