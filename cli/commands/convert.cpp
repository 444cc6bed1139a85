#include "trtdyno/convert.hpp"

#include "command.hpp"
#include "core/fail.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_convert(const Call& call) {
  const Settings& settings = call.settings;
  if (settings.output.empty()) reject("convert: name the ONNX file to write with -o");
  const auto [model, result] = convert(call.model(call.operand()), settings.options);
  model.save(settings.output);
  Json document = result::make_document("convert", {result});
  document["results"][0]["converted"] = {{"path", settings.output.string()}};
  call.publish(fmt::format("{} from {}", printable(settings.output.string()), to_text(result)),
               std::move(document));
  return kDone;
}

}  // namespace

Command convert_command() {
  static const OptionGroup own{
      "Output",
      {output_option("output", "The ONNX file to write; external weights go to FILE.data",
                     runtime::FileKind::onnx, &Settings::output, 'o')},
      false};
  return {.name = "convert",
          .summary = "Repair or simplify an ONNX model, or lower its precision",
          .examples =
              "Examples:\n"
              "  trtdyno convert model.onnx --rewrite all --target tensorrt-8.5 -o model.85.onnx\n"
              "  trtdyno convert model.onnx --precision fp16 -o model.fp16.onnx\n"
              "  trtdyno convert model.onnx --precision int8 --calib images/ -o model.int8.onnx",
          .operand = "MODEL",
          .operand_help = "An ONNX file",
          .groups = {&rewrite_options(), &target_options(), &precision_options(),
                     &calibration_options(), &own, &output_options(), &image_options(),
                     &text_options(), &shape_options(), &decoder_options(), &content_options()},
          .run = run_convert};
}

}  // namespace trtdyno::cli
