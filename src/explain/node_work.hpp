// What each node of a model has to do, at the shapes that were timed.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/text.hpp"
#include "graph/graph.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::explaining {

struct ValueSize {
  /// Nothing where its shape is not known.
  std::optional<double> elements;
  /// The place of the node that makes it; nothing for an input or a weight.
  std::optional<std::size_t> producer;
  std::vector<std::size_t> readers;
  bool is_port = false;
  /// It does not depend on the inputs' values, so a builder works it out beforehand.
  bool is_constant = false;
};

struct NodeWork {
  std::string name;
  std::string op_type;
  Names inputs;
  Names outputs;
  bool is_constant = false;
  std::optional<double> multiply_adds;
  /// Of a dense convolution or a product with weights: the channels that it reads and writes.
  std::vector<std::int64_t> channels;
};

struct ModelWork {
  /// Each after those that it reads.
  std::vector<NodeWork> nodes;
  std::unordered_map<std::string, ValueSize> values;
};

ModelWork work_of(const graph::Graph& graph, const std::vector<TensorInfo>& inputs);

}  // namespace trtdyno::explaining
