#include "command.hpp"
#include "outputs.hpp"
#include "result/document.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run(const Call& call) {
  const Settings& settings = call.settings;
  const Result result =
      bench(open_model(call.operand(), settings), settings.options, settings.measure);
  if (!result.latency_ms) throw Cancelled();
  call.publish(to_text(result), result::make_document("bench", {result}));
  return result.status == Status::interrupted ? kInterrupted : kDone;
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .summary = "Measure latency and throughput",
          .examples =
              "Examples:\n"
              "  trtdyno bench model.onnx\n"
              "  trtdyno bench model.onnx --shape images:8x3x224x224 --copies --json result.json\n"
              "  trtdyno bench model.engine --profile-layers",
          .operand = "MODEL",
          .operand_help = "An ONNX file or a TensorRT engine",
          .groups = {&shape_options(), &content_options(), &measure_options(), &output_options(),
                     &backend_options(), &network_options(), &builder_options(), &load_options()},
          .run = run};
}

}  // namespace trtdyno::cli
