#include <onnx/inliner/inliner.h>

#include "core/fail.hpp"
#include "graph/scopes.hpp"
#include "rewrite/passes.hpp"

namespace trtdyno::rewrite {

Graph inline_functions(Graph graph) {
  if (graph.proto().functions().empty()) return graph;
  try {
    onnx::inliner::InlineLocalFunctions(graph.proto(), true);
  } catch (const std::runtime_error& error) {
    reject("the model's functions cannot be inlined ({}); export it without them",
           printable(error.what()));
  }
  graph::make_names_unique(*graph.proto().mutable_graph());
  graph.forget_types();
  return graph;
}

}  // namespace trtdyno::rewrite
