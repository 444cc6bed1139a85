#pragma once

#include "tasks/task.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::tuning {

/// Every loss is measured from the FP32 engine, so a fault of the runtime would pass for no loss.
/// Throws CheckFailed if its outputs on the first batch are too far from the CPU's even for FP16.
/// A model that does not run on the CPU passes.
void require_sound_reference(const Model& model, const data::BatchSource& samples,
                             const std::function<tasks::Runner()>& open_on_cpu,
                             const tasks::Runner& engine);

}  // namespace trtdyno::tuning
