#include "tune/reference_check.hpp"

#include <fmt/format.h>

#include "prepare/conversion_check.hpp"
#include "prepare/outcome.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::tuning {

void require_sound_reference(const Model& model, const data::BatchSource& samples,
                             const std::function<tasks::Runner()>& open_on_cpu,
                             const tasks::Runner& engine) {
  const std::vector<data::Batch> first = data::first_batches(samples, 1);
  tasks::Recorder expected;
  try {
    open_on_cpu()(first, expected);
  } catch (const InputError&) {
    return;
  }
  const graph::OnnxModel& source = runtime::onnx_of(model);
  tasks::OutputError error(tasks::expected_in(expected.outputs), prepare::hints_of(source));
  engine(first, error);
  constexpr auto kArithmetic = precision::Arithmetic::fp16;
  const OutputCheck check =
      tasks::judge(error, tasks::limits_for(kArithmetic),
                   prepare::grounds_of(source, "the model on the CPU", kArithmetic, {}));
  if (!tasks::is_mismatch(check)) return;
  Result result = prepare::result_of(model, {}, {.check = check});
  result.status = Status::failed;
  result.error = fmt::format(
      "even in FP32, the backend's outputs do not match the model's on the CPU, so no budget would "
      "mean anything. {}. `trtdyno check --find-layer` finds where; try another --rewrite, or "
      "another release",
      check.summary);
  throw CheckFailed(result.error, result);
}

}  // namespace trtdyno::tuning
