#include "backends/selection.hpp"

#include "backends/cuda/device.hpp"
#include "backends/onnxruntime/backend.hpp"
#include "backends/tensorrt/backend.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"
#include "core/names.hpp"

namespace trtdyno::backends {
namespace {

using BackendPtr = std::shared_ptr<runtime::Backend>;

constexpr int kMostThreads = 1024;

struct Request {
  const Options& options;
  Purpose purpose;
  const Reporter& reporter;
};

void check_applicable(const Kind& kind, const Options& options) {
  const auto refuse = [&](bool given, std::string_view option, std::string_view instead) {
    if (given)
      reject("{} does not apply to {}; leave it out, or use --backend {}", option, kind.name,
             instead);
  };
  const BackendOptions& backend = options.backend;
  refuse(!backend.trtexec.program.empty(), "--trtexec", "trtexec");
  refuse(!backend.trtexec.arguments.empty(), "--trtexec-arg", "trtexec");
  if (kind.builds_plans) {
    refuse(backend.threads.has_value(), "--threads", "ort-cpu");
    return;
  }
  refuse(!kind.gpu && backend.device, "--device", "tensorrt or ort-cuda");
  refuse(!backend.driver.empty(), "--driver", "tensorrt");
  refuse(backend.dla_core.has_value(), "--dla-core", "tensorrt");
  refuse(!backend.plugins.empty(), "--plugin", "tensorrt");
  refuse(!backend.dynamic_plugins.empty(), "--dynamic-plugin", "tensorrt");
  refuse(options.load.profile != 0, "--use-profile", "tensorrt");
  refuse(options.load.allow_host_code, "--allow-host-code", "tensorrt");
  refuse(!options.load.lean_runtime.empty(), "--lean-runtime", "tensorrt");
  refuse(!options.load.refit.empty(), "--refit", "tensorrt");
  refuse(!options.load.weight_budget.empty(), "--weight-budget", "tensorrt");
  refuse(!options.cache.timing_cache.empty(), "--timing-cache", "tensorrt");
  refuse(!options.cache.runtime_cache.empty(), "--runtime-cache", "tensorrt-rtx");
}

BackendPtr open_named(const std::string& name, const Request& request) {
  const auto& [options, purpose, reporter] = request;
  const Kind& kind = *find_kind(name);
  if (!kind.builds_plans && purpose == Purpose::build) {
    reject("{} builds no engines; use --backend tensorrt or tensorrt-rtx", name);
  }
  check_applicable(kind, options);
  if (!kind.builds_plans) return ort::open_backend(kind.gpu, options, reporter);
  const auto family = name == "tensorrt" ? tensorrt::Family::classic : tensorrt::Family::rtx;
  return tensorrt::open_backend(family, purpose == Purpose::run, options, reporter);
}

BackendPtr open_or_advise(const std::string& name, const Request& request) {
  try {
    return open_named(name, request);
  } catch (const BackendError& error) {
    const bool installing_helps = dynamic_cast<const LibraryAbsent*>(&error) != nullptr ||
                                  dynamic_cast<const ort::NoCudaProvider*>(&error) != nullptr;
    fail("{} cannot be used: {}\n  {}`trtdyno doctor` shows what was found.", name, error.what(),
         installing_helps ? fmt::format("To get it: {}. ", how_to_get(name)) : "");
  }
}

/// The two build different engines, so RTX is taken only where TensorRT is not there at all.
BackendPtr best_builder(const Request& request) {
  try {
    return open_named("tensorrt", request);
  } catch (const LibraryAbsent&) {
    try {
      return open_named("tensorrt-rtx", request);
    } catch (const LibraryAbsent&) {
      fail(
          "building an engine needs TensorRT, which was not found. To get it: {}. To build with no "
          "GPU: {}",
          how_to_get("tensorrt"), how_to_get("tensorrt-rtx"));
    }
  } catch (const BackendError& error) {
    fail(
        "{}\n  For an engine of TensorRT-RTX instead, which builds with no GPU, pass --backend "
        "tensorrt-rtx.",
        error.what());
  }
}

BackendPtr best_on_gpu(const Request& request) {
  std::string problems;
  std::vector<Diagnostic> broken;
  for (const Kind& kind : kKinds) {
    if (!kind.gpu) continue;
    const std::string name(kind.name);
    try {
      BackendPtr backend = open_named(name, request);
      for (const Diagnostic& problem : broken) request.reporter.report(problem);
      return backend;
    } catch (const BackendError& error) {
      problems +=
          fmt::format("\n  {}: {}\n    To get it: {}", name, error.what(), how_to_get(name));
      if (dynamic_cast<const LibraryAbsent*>(&error) == nullptr)
        broken.push_back(diagnose(Severity::warning, "backend-broken",
                                  "passing over {backend}: {cause}", fmt::arg("backend", name),
                                  fmt::arg("cause", error.what())));
    }
  }
  fail(
      "this machine has an NVIDIA GPU ({}), but no GPU backend works:{}\n  To measure the CPU "
      "instead, pass --backend ort-cpu.",
      cuda::devices().front().name, problems);
}

BackendPtr best_runner(const Request& request) {
  try {
    cuda::devices();
  } catch (const BackendError& error) {
    const bool driver_named = !environment("TRTDYNO_CUDA").empty() &&
                              dynamic_cast<const cuda::NoDevice*>(&error) == nullptr;
    const auto evidence = cuda::evidence_of_gpu();
    if (!evidence && !driver_named) return open_or_advise("ort-cpu", request);
    fail(
        "this machine has an NVIDIA GPU ({}), but CUDA does not work: {}\n  Install NVIDIA's "
        "driver (sudo ubuntu-drivers "
        "install), or start the container with --gpus all. To measure the CPU instead, pass "
        "--backend ort-cpu.",
        evidence.value_or("TRTDYNO_CUDA is set"), error.what());
  }
  return best_on_gpu(request);
}

}  // namespace

std::string chosen_name(const BackendOptions& options) {
  std::string name = options.name.empty() ? environment("TRTDYNO_BACKEND") : options.name;
  if (name.empty() || name == "auto") {
    if (!options.library.empty()) reject("--library needs --backend, to say whose library it is");
    return "auto";
  }
  Names choices = names_of(kKinds);
  choices.insert(choices.end(), {"trtexec", "auto"});
  require_choice(options.name.empty() ? "TRTDYNO_BACKEND" : "--backend", name, choices);
  return name;
}

std::string how_to_get(const std::string& backend) {
  return std::string(find_kind(backend)->how_to_get);
}

BackendPtr open_backend(const Options& options, Purpose purpose, const runtime::ModelData* model,
                        const Reporter& reporter) {
  if (!options.backend.driver.empty())
    require_choice("--driver", options.backend.driver, {"native", "python"});
  if (const int threads = options.backend.threads.value_or(1);
      threads < 1 || threads > kMostThreads) {
    reject("--threads: expected 1 to {}, got {}", kMostThreads, threads);
  }
  const Request request{options, purpose, reporter};
  const std::string name = chosen_name(options.backend);
  if (name == "trtexec")
    reject("the backend trtexec is only for `bench` and `build`; use --backend tensorrt");
  if (name != "auto") return open_or_advise(name, request);

  BackendPtr backend;
  if (model != nullptr && model->plan) {
    backend = open_or_advise(model->plan->rtx ? "tensorrt-rtx" : "tensorrt", request);
  } else {
    backend = purpose == Purpose::build ? best_builder(request) : best_runner(request);
  }
  const BackendIdentity chosen = backend->identity();
  reporter.note("backend-chosen", "using {backend} {version}{0}",
                backend->capabilities().gpu ? "" : ", since this machine has no NVIDIA GPU",
                fmt::arg("backend", chosen.name), fmt::arg("version", chosen.version));
  return backend;
}

}  // namespace trtdyno::backends
