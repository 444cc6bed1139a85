#pragma once

#include <onnx/onnx_pb.h>

#include <functional>
#include <string>

namespace trtdyno::graph {

/// ONNX lets two subgraphs use one name for different values. This resolves each name in its scope,
/// and renames the later values, so that from then on a name is a value. The main graph's stay.
void make_names_unique(onnx::GraphProto& main);

/// Visits every mention of a value's name, in nested graphs too.
void for_each_name(onnx::GraphProto& graph, const std::function<void(std::string&)>& visit);

}  // namespace trtdyno::graph
