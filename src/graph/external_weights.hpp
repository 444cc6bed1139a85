#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "core/files.hpp"

namespace trtdyno::graph {

/// The files in `folder` that hold the model's external weights, in order.
/// Rejects one that is missing, too short, or named by a path that leaves the folder.
std::vector<fs::path> find_weight_files(const onnx::ModelProto& model, const fs::path& folder,
                                        const std::string& label);

}  // namespace trtdyno::graph
