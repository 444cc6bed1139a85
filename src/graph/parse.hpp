#pragma once

#include <limits>
#include <string>
#include <vector>

#include "core/stamped_file.hpp"
#include "graph/graph.hpp"

namespace trtdyno::graph {

/// Protobuf's limit.
inline constexpr std::size_t kLargestOnnxFile = std::numeric_limits<int>::max();

struct Parsed {
  Graph graph;
  /// The files that hold its external weights, in order.
  std::vector<StampedFile> weight_files;
};

/// Copies no large initialiser out of `bytes`, and reads none from `folder`. Rejects anything but a
/// whole model.
Parsed parse(const Bytes& bytes, const fs::path& folder, const std::string& label);

/// Rejects a file that is too large to be an ONNX model, by its first bytes alone.
void check_size(ByteView bytes, const std::string& label);

}  // namespace trtdyno::graph
