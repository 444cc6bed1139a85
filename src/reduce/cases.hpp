#pragma once

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "graph/excerpt.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::reduce {

/// A model that stands alone.
struct Case {
  Model model;
  /// With its inputs as tensors, and only the names and ranges that it has.
  Options options;
};

/// Makes cases of some of a model's nodes, with the inputs that the others gave them.
class CaseMaker {
 public:
  CaseMaker(const Model& model, Options options, Reporter reporter);

  const graph::Graph& graph() const { return graph_; }
  const graph::NodePlaces& nodes() const { return nodes_; }
  /// Rejects nodes whose inputs can be neither computed nor made up.
  Case make(const graph::NodePlaces& nodes) const;

 private:
  TensorMap values_for(const std::vector<Port>& inputs) const;

  Options options_;
  Reporter reporter_;
  graph::Graph graph_;
  graph::NodePlaces nodes_;
  TensorMap inputs_;
  /// Each value's shape, where the inputs have their least, their own and their most.
  std::map<std::string, Shape> least_;
  std::map<std::string, Shape> usual_;
  std::map<std::string, Shape> most_;
};

}  // namespace trtdyno::reduce
