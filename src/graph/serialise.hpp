#pragma once

#include "core/files.hpp"
#include "graph/graph.hpp"

// A Graph as an ONNX file. The weights are made and written one at a time.
namespace trtdyno::graph {

struct Serialised {
  Bytes bytes;
  /// Empty if `bytes` hold the weights. Past protobuf's 2 GB, a private file with the same bytes,
  /// which has the weights beside it, in `path` + ".data". It lasts as long as `bytes`.
  fs::path path;
};

Serialised serialise(const Graph& graph);

/// The weights go to `path` + ".data" if they were external, or have to be.
void save(const Graph& graph, const fs::path& path);

}  // namespace trtdyno::graph
