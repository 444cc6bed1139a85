#include "backends/cuda/device.hpp"
#include "backends/selection.hpp"
#include "backends/tensorrt/installation.hpp"
#include "command.hpp"
#include "core/fail.hpp"
#include "core/system.hpp"
#include "core/units.hpp"
#include "power/nvml.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

constexpr const char* kGetDriver =
    "install NVIDIA's driver; in a container, start it with --gpus all";

struct Finding {
  std::string name;
  bool works = false;
  Names details;
  std::string remedy;
};

template <class Probe>
Finding examine(const std::string& name, const std::string& remedy, Probe probe) {
  Finding finding{.name = name};
  try {
    probe(finding.details);
    finding.works = true;
  } catch (const Error& error) {
    finding.details.push_back(split(error.what(), "\n").front());
    finding.remedy = remedy;
  }
  return finding;
}

void probe_cuda(Names& details) {
  details.push_back(
      fmt::format("driver for CUDA {} at {}", cuda::driver_version(), cuda::driver_path()));
  for (const cuda::Device& gpu : cuda::devices()) {
    details.push_back(fmt::format("GPU {}: {}, compute capability {}, {}", gpu.index, gpu.name,
                                  gpu.capability, format_bytes(gpu.memory_bytes)));
  }
}

Finding examine_tensorrt(tensorrt::Family family, bool gpu) {
  const std::string name = tensorrt::Release{family}.backend();
  Finding finding = examine(name, backends::how_to_get(name), [&](Names& details) {
    tensorrt::Installation& trt = tensorrt::find_installation(family, "", {});
    details.push_back(fmt::format("{} at {}, through the {} driver", trt.release.version(),
                                  trt.driver->library_path(), trt.driver_name));
    if (!gpu && !trt.release.builds_without_gpu()) fail("it needs an NVIDIA GPU");
    if (gpu) {
      const auto quiet = trt.log.subscribe(Reporter());
      tensorrt::require_start(trt);
    }
    if (!gpu) details.emplace_back("it can build engines here; running them needs an NVIDIA GPU");
  });
  if (!finding.works && finding.details.size() > 1) finding.remedy = kGetDriver;
  return finding;
}

BackendIdentity identity_of(const std::string& backend) {
  return backends::open_backend({.backend = {.name = backend}}, backends::Purpose::run, nullptr,
                                Reporter())
      ->identity();
}

Finding examine_ort(const std::string& name, bool gpu) {
  const bool lacks_gpu = !backends::runs_on_cpu(name) && !gpu;
  return examine(
      name, (lacks_gpu ? "an NVIDIA GPU with its driver, then " : "") + backends::how_to_get(name),
      [&](Names& details) {
        if (lacks_gpu) fail("it needs an NVIDIA GPU");
        const BackendIdentity found = identity_of(name);
        details.push_back(fmt::format("{} at {}", found.version, found.library));
      });
}

std::vector<Finding> examine_all() {
  const Finding cuda = examine("cuda", kGetDriver, probe_cuda);
  return {
      cuda,
      examine("nvml", kGetDriver,
              [](Names& details) {
                const power::NvmlFacts nvml = power::probe_nvml();
                details.push_back(fmt::format("driver {} at {}", nvml.driver_version, nvml.path));
              }),
      examine_tensorrt(tensorrt::Family::classic, cuda.works),
      examine_tensorrt(tensorrt::Family::rtx, cuda.works),
      examine_ort("ort-cuda", cuda.works),
      examine_ort("ort-cpu", cuda.works),
      examine("auto", "install a backend above, or name one with --backend",
              [](Names& details) { details.push_back("takes " + identity_of("auto").name); })};
}

Names module_names() {
  Names names;
  for (const tensorrt::Release& release : tensorrt::native_modules()) {
    names.push_back(fmt::format("{} {}.{}", release.backend(), release.major, release.minor));
  }
  return names;
}

ExitStatus run_doctor(const Call& call) {
  const std::vector<Finding> findings = examine_all();
  const Names modules = module_names();
  std::string text = fmt::format("trtdyno {} on {}\nnative drivers: {}\n\n", trtdyno_version(),
                                 operating_system(), modules.empty() ? "none" : join(modules));
  Json document = result::make_document("doctor", {});
  document["native_drivers"] = modules;
  for (const Finding& finding : findings) {
    Names lines = finding.details;
    if (!finding.works) lines.push_back("to get it: " + finding.remedy);
    text += fmt::format("{:<14}{:<5}{}\n", finding.name, finding.works ? "yes" : "no",
                        printable_lines(join(lines, "\n" + std::string(19, ' '))));
    document["components"][finding.name] = {{"works", finding.works},
                                            {"details", finding.details},
                                            {"remedy", text_or_null(finding.remedy)}};
  }
  call.publish(text, std::move(document));
  return findings.back().works ? kDone : kBackendFailed;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Show which GPUs and backends were found, and how to get the rest",
          .groups = {&output_options()},
          .run = run_doctor};
}

}  // namespace trtdyno::cli
