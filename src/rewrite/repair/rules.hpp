#pragma once

#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

// Each rule changes only what the target would refuse or misread.

using RuleBody = std::function<void(const Node&, Rewriter&)>;

/// Whether neither the target nor a plugin has the node's operator.
bool is_lacking(const Node& node, const Rewriter& next);

// constants.cpp
void fold_needed_constants(const Node& node, Rewriter& next);
void fold_scalar_of_shape(const Node& node, Rewriter& next);
void take_known_branch(const Node& node, Rewriter& next);
/// `source` and `evaluator` must outlive it.
RuleBody give_squeeze_axes(const Graph& source, Evaluator& evaluator);

// repeated_constants.cpp
void broadcast_repeated_constant(const Node& node, Rewriter& next);
// misread.cpp
void avoid_misreading(const Node& node, Rewriter& next);
// half_constants.cpp
void state_half_constants(const Node& node, Rewriter& next);
// older_opset.cpp
void write_in_older_opset(const Node& node, Rewriter& next);
// norms.cpp
void spell_out_norm(const Node& node, Rewriter& next);
/// Over the axes from `axis` on. `centred` is false for the root mean square.
std::string spelled_norm(Rewriter& next, const std::string& value, std::int64_t axis,
                         double epsilon, bool centred);
// activations.cpp
void spell_out_activation(const Node& node, Rewriter& next);
std::string spelled_gelu(Rewriter& next, const std::string& value, bool by_tanh);
// functions.cpp
void expand_function(const Node& node, Rewriter& next);
// images.cpp
void resize_by_products(const Node& node, Rewriter& next);
void col2im_by_convolution(const Node& node, Rewriter& next);
// sequences.cpp
RuleBody unpack_sequences();
// narrow_integers.cpp
RuleBody widen_narrow_integers();
// runtime_operators.cpp and runtime_attention.cpp
void split_fused_operator(const Node& node, Rewriter& next);
void split_fused_attention(const Node& node, Rewriter& next);
// integer_operators.cpp
void wrap_in_qdq(const Node& node, Rewriter& next);
void undo_dynamic_quantisation(const Node& node, Rewriter& next);
// qdq.cpp
void make_qdq_symmetric(const Node& node, Rewriter& next);
void convolve_in_floats(const Node& node, Rewriter& next);
/// What DequantizeLinear gives, by plain operators. Either of the last two may be empty.
std::string real_values(Rewriter& next, const std::string& levels, const std::string& scale,
                        const std::string& zero, std::int64_t axis);

// gains.cpp
void write_gain_as_batch_norm(const Node& node, Rewriter& next);

// refusals.cpp
/// Why the target would refuse or misread a node that the rules left, with the remedy; empty if it
/// would not.
std::string find_obstacle(const Node& node, const Rewriter& next);

}  // namespace trtdyno::rewrite
