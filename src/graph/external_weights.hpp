#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <vector>

#include "core/stamped_file.hpp"
#include "graph/graph.hpp"

namespace trtdyno::graph {

/// The files in a folder that hold a model's external weights.
class ExternalWeights {
 public:
  /// Rejects one that is missing, too short, or named by a path that leaves the folder.
  ExternalWeights(onnx::ModelProto& model, const fs::path& folder, const std::string& label);

  /// In the order of their names.
  std::vector<StampedFile> files() const;
  /// Makes `graph`, which holds that model, read its external tensors from them.
  void attach_to(Graph& graph) const;

 private:
  std::string label_;
  std::map<std::string, StampedFile> files_;
};

}  // namespace trtdyno::graph
