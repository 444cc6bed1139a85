#include "trtexec/engine_reports.hpp"

#include "core/atomic_file.hpp"
#include "core/clock.hpp"
#include "core/fail.hpp"
#include "prepare/prepare.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::cli::trtexec {
namespace {

constexpr int kTimedLoads = 20;

double mean_ms_of_loading(const Engine& engine) {
  double ms = 0;
  for (int load = 0; load < kTimedLoads; ++load) {
    const Nanos start = now();
    const auto loaded = prepare::data_of(engine).reload();
    ms += ms_since(start);
  }
  return ms / kTimedLoads;
}

std::string profiles_of(const Engine& engine, const std::vector<Profile>& profiles) {
  std::string text = "Optimization Profile Information:";
  for (std::size_t index = 0; index < std::max<std::size_t>(profiles.size(), 1); ++index) {
    for (const auto& [name, dtype, shape] : engine.inputs()) {
      const bool ranged = index < profiles.size() && profiles[index].contains(name);
      const auto [min, opt, max] =
          ranged ? profiles[index].at(name) : ShapeRange{shape, shape, shape};
      text += fmt::format("\nModel input {} (profile {}): min={}, opt={}, max={}", name, index,
                          format_shape(min), format_shape(opt), format_shape(max));
    }
  }
  return text;
}

}  // namespace

void report_engine(const Flags& flags, const Engine& engine, Log& log) {
  const runtime::EngineDetails details = prepare::data_of(engine).engine->details();
  if (flags.has("dumpLayerInfo"))
    log.info("Layer Information:\nLayers:\n" + join(names_of(details.layers), "\n"));
  if (flags.has("exportLayerInfo"))
    write_atomically(flags.text("exportLayerInfo"), details.inspector_json);
  if (flags.has("dumpOptimizationProfile")) log.info(profiles_of(engine, details.profiles));
  if (!flags.has("dumpRefit")) return;
  if (details.refittable_weights.empty())
    reject("--dumpRefit: the engine has no refittable weights; build it with --refit");
  log.info(join(details.refittable_weights, "\n"));
}

void report_plan_version(const Model& model, Log& log) {
  const std::string version = runtime::data_of(model).plan.value_or(runtime::PlanHeader{}).version;
  if (version.empty())
    reject("--getPlanVersionOnly needs --loadEngine with an engine of TensorRT 8.6 or later");
  log.info("Plan was created with TensorRT version " + version);
}

void time_loading(const Engine& engine, Log& log) {
  const double first = prepare::data_of(engine).origin.wall_ms.load.value_or(0);
  const double mean = mean_ms_of_loading(engine);
  log.info(
      fmt::format("First deserialization time = {:g} milliseconds\n"
                  "Total deserialization time = {:g} milliseconds in {} iterations, average time = "
                  "{:g} milliseconds.",
                  first, mean * kTimedLoads, kTimedLoads, mean));
}

void time_refitting(const Model& plan, Options options, const std::filesystem::path& source,
                    Log& log) {
  const double plain = mean_ms_of_loading(Engine::load(plan, options));
  options.load.refit = source;
  const double refitted = mean_ms_of_loading(Engine::load(plan, options));
  log.info(
      fmt::format("Engine refitted in {:g} ms. That is a load with the refit, less one without.",
                  refitted - plain));
}

}  // namespace trtdyno::cli::trtexec
