#pragma once

#include "data/input_plan.hpp"

namespace trtdyno::prepare {

/// `other`'s inputs as the model describes them, with the shape tensors that `other` found.
Signature reconcile(const Signature& model, const Signature& other);

data::InputPlan plan_inputs(const Signature& signature, const Options& options,
                            const Reporter& reporter);

}  // namespace trtdyno::prepare
