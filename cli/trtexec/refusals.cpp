#include "trtexec/refusals.hpp"

#include <array>
#include <utility>

#include "core/text.hpp"

namespace trtdyno::cli::trtexec {
namespace {

/// With the flags that are taken, these are all of trtexec 10.16's and 11.1's.
constexpr auto kRefusals = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"safe restricted consistency dumpKernelText safetyPlugins remoteAutoTuningConfig cpuOnly std "
     "serialized",
     "it is for the safety runtime of DRIVE OS; use NVIDIA's trtexec, also through `trtdyno bench "
     "--backend trtexec`"},
    {"tuneBuildRoutes tuneBuildRouteFile tuningSearch tuningCacheFile tuningResultFile "
     "tuningTimeOut saveAllEngines dryRun continue helpBuildRoute setBuildRoute",
     "it is part of trtexec's own search over build routes; use NVIDIA's trtexec, or `trtdyno "
     "tune`"},
    {"calibProfile minShapesCalib optShapesCalib maxShapesCalib",
     "the builder never calibrates here, and --calib only reads ranges; make them with `trtdyno "
     "convert --calib`"},
    {"buildDLAStandalone",
     "it makes a loadable for cuDLA, which is no engine; use NVIDIA's trtexec"},
    {"reportCapabilityDLA",
     "--useDLACore without --allowGPUFallback fails at the same layers; use that"},
    {"decomposableAttentions",
     "trtdyno changes no attention layer of the parser's; use NVIDIA's trtexec"},
    {"useManagedMemory", "inputs and outputs are always in pinned and device memory; leave it out"},
    {"tempfileControls",
     "TensorRT's own choice of temporary files holds; leave it out, or give --tempdir"},
    {"refPair",
     "--loadRefOutputs takes one set of outputs; for several, use `trtdyno check --input "
     "--against`"},
});

}  // namespace

std::optional<std::string_view> reason_to_refuse(const std::string& flag) {
  for (const auto& [flags, reason] : kRefusals) {
    if (holds(split(flags, " "), flag)) return reason;
  }
  return std::nullopt;
}

}  // namespace trtdyno::cli::trtexec
