#pragma once

#include "core/json.hpp"
#include "graph/onnx_model.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::runtime {

/// Where a saved model came from. Members are named as the keys are; see docs/formats.md.
struct Provenance {
  int format = 1;
  /// The first model in the chain.
  ModelIdentity source;
  std::optional<Preprocessing> preprocessing;
  Names classes;
  Names passes;
  bool invented_ranges = false;
  /// Of its check; empty if it had none.
  std::string verdict;
  /// The metadata that Ultralytics gave the source.
  std::map<std::string, std::string> ultralytics;
};

/// The key of the ONNX metadata that holds it.
inline constexpr const char* kProvenanceKey = "trtdyno.provenance";

Json encode(const Provenance& provenance);
/// Rejects a later format, and JSON of another kind.
Provenance decode_provenance(const Json& json);

graph::Graph with_provenance(graph::Graph graph, const Provenance& provenance);

}  // namespace trtdyno::runtime
