#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <string>

namespace trtdyno::graph {

/// Visits the main graph and every graph nested in a node or a local function.
void for_each_graph(const onnx::ModelProto& model,
                    const std::function<void(const onnx::GraphProto&)>& visit);

/// Visits every node, each before those nested in it. `nested` is false for the main graph's own.
void for_each_node(const onnx::ModelProto& model,
                   const std::function<void(const onnx::NodeProto&, bool nested)>& visit);

/// Visits initialisers and the tensors in attributes, such as a Constant's.
void for_each_tensor(const onnx::ModelProto& model,
                     const std::function<void(const onnx::TensorProto&)>& visit);

/// The same, for a model that is being changed. A visitor adds and removes no node or graph.
void for_each_graph(onnx::ModelProto& model, const std::function<void(onnx::GraphProto&)>& visit);
void for_each_node(onnx::ModelProto& model,
                   const std::function<void(onnx::NodeProto&, bool nested)>& visit);
void for_each_tensor(onnx::ModelProto& model, const std::function<void(onnx::TensorProto&)>& visit);

std::vector<onnx::GraphProto*> subgraphs_of(onnx::NodeProto& node);
/// Visits `graph`'s nodes and those nested in them, but no function's.
void for_each_node(const onnx::GraphProto& graph,
                   const std::function<void(const onnx::NodeProto&, bool nested)>& visit);
void for_each_graph(const onnx::GraphProto& graph,
                    const std::function<void(const onnx::GraphProto&)>& visit);

template <class Field, class Predicate>
void erase_from(Field& field, Predicate predicate) {
  field.erase(std::remove_if(field.begin(), field.end(), predicate), field.end());
}

bool has_functions_or_sparse_weights(const onnx::ModelProto& model);

/// Zero if the model imports no such domain.
std::int64_t opset_of(const onnx::ModelProto& model, const std::string& domain = "");

/// A node's inputs, and the values that the graphs nested in it read, their own too.
std::vector<std::string> values_read_by(const onnx::NodeProto& node);

/// ONNX's own domain has two spellings; this gives the empty one.
std::string plain_domain(const std::string& domain);

}  // namespace trtdyno::graph
