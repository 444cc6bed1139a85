#pragma once

#include <map>
#include <set>

#include "graph/graph_index.hpp"

namespace trtdyno::precision {

/// Attention as it is spelled out: two products of computed values, with a softmax between them.
struct Attention {
  const graph::Node* scores;  ///< Of the queries and the transposed keys.
  const graph::Node* softmax;
  const graph::Node* mix;  ///< Of the probabilities and the values.
};

std::vector<Attention> find_attention(const graph::GraphIndex& index);

/// Whether it is split into heads and merged again, as a transformer's is. In INT8, TensorRT 8.5
/// aborts on one that goes straight from its projections to an output.
bool has_heads(const Attention& attention, const graph::GraphIndex& index);

/// Whether its queries and keys are projections of one value.
bool is_self_attention(const Attention& attention, const graph::GraphIndex& index);

/// The queries, keys and values, each with its tokens' axis, counted from the end.
std::map<std::string, int> attention_operands(const graph::GraphIndex& index);

/// The first outputs of the softmaxes whose attention suits INT8, given each value's least and
/// largest shape.
std::set<std::string> attention_for_int8(const graph::GraphIndex& index,
                                         const std::map<std::string, Shape>& least,
                                         const std::map<std::string, Shape>& most);

}  // namespace trtdyno::precision
