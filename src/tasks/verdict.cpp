#include "tasks/verdict.hpp"

#include "data/dimension_roles.hpp"
#include "tasks/tally.hpp"

namespace trtdyno::tasks {
namespace {

using precision::Arithmetic;

/// ONNX Runtime's Sigmoid is off by up to 1.4e-7 either way, however small its result.
bool is_rounding_near_zero(const Difference& found) {
  constexpr double kNearZero = 0.01;
  constexpr double kRounding = 3e-7;
  return found.reference_max < kNearZero && found.max_error > 0 && found.max_error <= kRounding;
}

std::string doubt_of_generated(const Difference& found, const OutputError& error,
                               const Grounds& grounds) {
  if (grounds.generated.empty()) return "";
  if (found.reference_nan_count > 0) return "generated inputs give NaN in the reference too";
  if (found.nan_count > 0 || found.inf_count > found.reference_inf_count) return "";
  if (grounds.arithmetic == Arithmetic::eight_bit)
    return "generated inputs lie outside what the 8-bit ranges were made for";
  if (grounds.arithmetic <= Arithmetic::tf32 && is_rounding_near_zero(found) &&
      !error.hints().tolerances.contains(found.name))
    return "generated inputs leave it so near zero that a Sigmoid's rounding could do that";
  const auto state = std::ranges::find_if(grounds.generated, data::is_state);
  if (state == grounds.generated.end() || grounds.arithmetic == Arithmetic::fp32) return "";
  return fmt::format("the generated {} is no state that the model could reach", quote(state->name));
}

/// Why a problem need not be the model's.
std::string doubt_of(const Difference& found, const OutputError& error, const Grounds& grounds) {
  const bool finite = found.nan_count == 0 && found.inf_count <= found.reference_inf_count;
  if (finite && grounds.random.contains(found.name))
    return fmt::format("the model is random, through {}", grounds.random.at(found.name));
  const graph::NodeByValue& selected = error.hints().selected;
  const double most = limits_for(Arithmetic::eight_bit).damage.value_or(Damage{}).typical;
  if (finite && selected.contains(found.name) && grounds.arithmetic != Arithmetic::fp32 &&
      (error.sorted_error(found.name) <= most || !grounds.generated.empty()))
    return fmt::format("{} may pick other rows of nearly equal score", selected.at(found.name));
  return doubt_of_generated(found, error, grounds);
}

std::string describe_figures(const Difference& found, const OutputCheck& check) {
  const std::string where =
      check.samples > 1 ? fmt::format(" ({})", printable(found.worst_sample)) : "";
  if (is_mismatch(found))
    return found.problem + (check.samples > 1 ? ", worst in " + printable(found.worst_sample) : "");
  if (!found.damage) return percent(found.relative_error.value_or(0)) + " of the elements differ";
  if (!check.limits)
    return fmt::format("{} error in the worst element{}", percent(found.relative_error.value_or(0)),
                       where);
  if (check.samples == 1) return percent(found.damage->worst) + " error";
  return fmt::format("{} error on a typical sample, and {} on the worst{}",
                     percent(found.damage->typical), percent(found.damage->worst), where);
}

std::string summarise(const OutputCheck& check, const std::string& doubt) {
  const Difference& found = deciding_output(check);
  std::string text =
      fmt::format("{}: {}; on {}", quote(found.name), describe_figures(found, check),
                  plural(check.samples, check.generated ? "generated sample" : "real sample"));
  return doubt.empty() ? text : fmt::format("{}, but {}", text, doubt);
}

}  // namespace

const Difference& deciding_output(const OutputCheck& check) {
  return *std::ranges::max_element(check.outputs, {}, [](const Difference& found) {
    return std::tuple(is_mismatch(found), found.doubt.empty(),
                      found.nan_count + found.inf_count > 0,
                      found.damage ? found.damage->worst : found.relative_error.value_or(0));
  });
}

OutputCheck judge(const OutputError& error, const Limits& limits, const Grounds& grounds) {
  OutputCheck check{.reference = grounds.reference,
                    .precision = std::string(to_string(grounds.arithmetic)),
                    .max_relative_error = limits.max_relative_error,
                    .min_cosine = limits.min_cosine,
                    .iterations = error.batches(),
                    .outputs = error.differences(limits),
                    .samples = error.samples(),
                    .generated = !grounds.generated.empty(),
                    .limits = limits.damage};
  if (check.outputs.empty()) return unchecked("no output was compared");
  for (Difference& found : check.outputs) {
    if (is_mismatch(found)) found.doubt = doubt_of(found, error, grounds);
  }
  const Difference& deciding = deciding_output(check);
  std::string doubt = deciding.doubt;
  const auto is_empty = [&](const Difference& found) {
    return found.count == 0 ||
           (error.hints().selected.contains(found.name) && found.reference_max == 0);
  };
  if (!is_mismatch(deciding) && std::ranges::all_of(check.outputs, is_empty))
    doubt = "the outputs are empty on these inputs";
  check.passed = !is_mismatch(deciding) && doubt.empty();
  check.verdict = check.passed ? "match" : "mismatch";
  if (!doubt.empty()) check.verdict = "undecided";
  check.summary = summarise(check, doubt);
  if (check.passed && grounds.random.contains(deciding.name))
    check.summary += ", with the same random numbers on both sides";
  return check;
}

OutputCheck unchecked(const std::string& cause) {
  return {.verdict = "undecided", .summary = "the outputs could not be compared: " + cause};
}

}  // namespace trtdyno::tasks
