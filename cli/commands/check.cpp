#include "command.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "data/tensor_files.hpp"
#include "model_line.hpp"
#include "publish.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno::cli {
namespace {

void set_reference(const Call& call, CheckOptions& options) {
  const ModelLine line = split_operand(call.settings.against, *call.invocation.command);
  const Settings own = apply_all(line.own);
  for (const Argument& argument : line.own) {
    const auto has_it = [&](const OptionGroup* group) {
      return find_named(group->options, argument.option->name) != nullptr;
    };
    if (data::is_tensor_file(line.path) ||
        std::ranges::any_of(std::vector{&shape_options(), &decoder_options(), &content_options(),
                                        &image_options(), &text_options()},
                            has_it))
      reject(
          "--against: @{} cannot apply, since both sides get the same inputs and saved outputs are "
          "not run; leave it out",
          argument.option->name);
  }
  if (data::is_tensor_file(line.path)) {
    options.saved_outputs = line.path;
    return;
  }
  options.against = call.model(line.path);
  options.against_options = own.options;
  if (own.options.backend.name.empty())
    options.against_options.backend.name = options.against->is_engine() ? "auto" : "ort-cpu";
}

/// "1e-3" for every output, or "NAME:1e-3", or several joined by commas.
void add_tolerances(std::map<std::string, double>& tolerances, const Argument& argument) {
  const std::string& text = argument.value;
  const std::string first = text.substr(0, text.find(','));
  for (const auto& [name, value] :
       data::parse_named(argument.flag(), {to_number(first) ? "*:" + text : text}, "boxes:0.5"))
    add_named(tolerances, {{name, to_double({argument.option, value})}}, argument);
}

ExitStatus run_check(const Call& call) {
  const Settings& settings = call.settings;
  CheckOptions options = settings.check;
  options.data = settings.data;
  options.save_inputs = settings.saved_inputs;
  if (!settings.against.empty()) set_reference(call, options);
  const Result result = check(call.model(call.operand()), settings.options, options);
  publish_report(call, {{result}});
  return result.check && result.check->passed ? kDone : kCheckFailed;
}

}  // namespace

const OptionGroup& limit_options() {
  static const OptionGroup group{
      "Check",
      {
          {"max-error", "PERCENT",
           "Judge the worst element instead, over the reference's largest value",
           [](Settings& s, const Argument& a) {
             s.check.max_relative_error = parse_percentage(a.flag(), a.value);
           }},
          {"min-cosine", "X", "Judge the cosine similarity instead",
           [](Settings& s, const Argument& a) { s.check.min_cosine = to_double(a); }},
          {"atol", "[NAME:]X...", "Judge each element by an absolute tolerance, as Polygraphy does",
           [](Settings& s, const Argument& a) { add_tolerances(s.check.absolute_tolerances, a); }},
          {"rtol", "[NAME:]X...", "The same, by a relative one. An element fails if it passes both",
           [](Settings& s, const Argument& a) { add_tolerances(s.check.relative_tolerances, a); }},
      },
      false};
  return group;
}

Command check_command() {
  static const OptionGroup own{
      "Check",
      {
          {"against", "REF",
           "A model, with any @options, or saved outputs (default: the ONNX in FP32 on the CPU)",
           [](Settings& s, const Argument& a) { s.against = a.value; }},
          {"find-layer", "", "On a mismatch, name the first tensor that goes wrong",
           [](Settings& s, const Argument&) { s.check.find_layer = true; }},
          output_option("save-inputs", "Write the inputs to a .npy, .npz or Polygraphy .json file",
                        runtime::FileKind::tensors, &Settings::saved_inputs),
      },
      false};
  return {.name = "check",
          .summary = "Compare a model's outputs with a reference",
          .examples =
              "Examples:\n"
              "  trtdyno check model.onnx --precision fp16 --find-layer\n"
              "  trtdyno check model.engine --against model.onnx --data val/\n"
              "  trtdyno check model.onnx --input inputs.npz --against outputs.npz",
          .operand = "MODEL",
          .operand_help = "An ONNX file or a TensorRT engine",
          .groups = {&own, &limit_options(), &data_options(), &image_options(), &text_options(),
                     &decoder_options(), &content_options(), &shape_options(), &output_options(),
                     &table_options(), &tag_options(), &backend_options(), &rewrite_options(),
                     &precision_options(), &calibration_options(), &network_options(),
                     &builder_options(), &load_options()},
          .run = run_check};
}

}  // namespace trtdyno::cli
