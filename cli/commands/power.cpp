#include "backends/cuda/device.hpp"
#include "command.hpp"
#include "core/fail.hpp"
#include "core/signature.hpp"
#include "core/units.hpp"
#include "interrupt.hpp"
#include "publish.hpp"
#include "report/power_survey.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

using namespace std::chrono_literals;

/// Empty on a machine with no GPU, unless one was asked for.
GpuIdentity gpu_at(const std::optional<int>& index) {
  try {
    return cuda::identity_of(&cuda::find_device(index));
  } catch (const BackendError&) {
    if (index) throw;
    return {};
  }
}

power::Survey survey(const Call& call, const Reporter& reporter) {
  const Settings& settings = call.settings;
  if (call.invocation.operands.empty()) {
    power::Source source(settings.sensor, gpu_at(settings.options.backend.device));
    return power::survey_sensor(
        source, to_nanos(std::min<Seconds>(settings.measure.length.time.value_or(1s), 24h * 7)),
        reporter);
  }
  if (!settings.sensor.source.empty() || settings.sensor.interval || settings.measure.length.time ||
      settings.options.backend.device) {
    reject(
        "--power-source, --power-interval, --duration and --device are for reading the sensors "
        "now; leave them or the log out");
  }
  return power::survey_log(call.operand(), settings.sensor.rails, reporter);
}

ExitStatus run_power(const Call& call) {
  const Reporter reporter(call.settings.options.observer);
  const power::Survey found = survey(call, reporter);
  Json document = result::make_document("power", {}, reporter.diagnostics());
  document["power"] = report::survey_json(found);
  call.publish(report::survey_text(found), std::move(document));
  return interrupted() ? kInterrupted : kDone;
}

}  // namespace

Command power_command() {
  static const OptionGroup own{
      "Reading now",
      {
          {"duration", "TIME", "How long to read the sensors (default: 1s)",
           [](Settings& s, const Argument& a) {
             s.measure.length.time = parse_time(a.flag(), a.value);
           }},
          *find_named(backend_options().options, "device"),
      }};
  return {.name = "power",
          .summary = "Read the power sensors, or summarise a tegrastats log",
          .examples =
              "Examples:\n  trtdyno power --duration 5s\n  trtdyno power tegrastats.log --rails "
              "VDD_GPU,VDD_CPU",
          .operand = "[LOG]",
          .operand_help = "Saved output of tegrastats",
          .groups = {&own, &sensor_options(), &output_options()},
          .run = run_power};
}

}  // namespace trtdyno::cli
