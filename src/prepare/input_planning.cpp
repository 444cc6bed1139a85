#include "prepare/input_planning.hpp"

namespace trtdyno::prepare {

Signature reconcile(const Signature& model, const Signature& other) {
  Signature merged{.outputs = model.outputs.empty() ? other.outputs : model.outputs};
  for (const Port& input : other.inputs) {
    const Port* const known = find_named(model.inputs, input.name);
    merged.inputs.push_back(known != nullptr ? *known : input);
    merged.inputs.back().use.sets_shapes |= input.use.sets_shapes;
  }
  return merged;
}

data::InputPlan plan_inputs(const Signature& signature, const Options& options,
                            const Reporter& reporter) {
  return {signature, options.inputs, options.recipe.builder.profiles, options.load.profile,
          reporter};
}

}  // namespace trtdyno::prepare
