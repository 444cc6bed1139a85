#pragma once

#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

// ONNX's converter changes what some operators mean. These go before and after it.

/// Spells them out in the graph's own opset, as far as raising it to `opset` needs.
void spell_out_old_operators(Graph& graph, int opset);

/// Gives the attributes that keep the meaning of a Resize or an Upsample before opset 11.
void keep_old_resizing(Graph& graph);

}  // namespace trtdyno::rewrite
