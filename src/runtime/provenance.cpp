#include "runtime/provenance.hpp"

#include <onnx/onnx_pb.h>

#include "core/redact.hpp"
#include "core/stored_format.hpp"
#include "graph/traversal.hpp"
#include "result/fields.hpp"

namespace trtdyno::runtime {

Json encode(const Provenance& provenance) { return redacted(FieldWriter().write(provenance)); }

Provenance decode_provenance(const Json& json) {
  require_known_format(json, Provenance{}.format);
  return FieldReader().read<Provenance>(json);
}

graph::Graph with_provenance(graph::Graph graph, const Provenance& provenance) {
  auto& entries = *graph.proto().mutable_metadata_props();
  graph::erase_from(entries, [](const auto& entry) { return entry.key() == kProvenanceKey; });
  auto& entry = *entries.Add();
  entry.set_key(kProvenanceKey);
  entry.set_value(dump(encode(provenance), -1));
  return graph;
}

}  // namespace trtdyno::runtime
