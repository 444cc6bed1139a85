#include "measure/condition_watch.hpp"

#include <fmt/format.h>

#include "core/clock.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kPeriod = 100ms;
constexpr double kMostClockChange = 0.02;
// Most GPUs begin to slow down near here, and a Jetson does not say when it does.
constexpr double kHotCelsius = 85;

Conditions summarise(Conditions seen, const std::vector<power::Snapshot>& snapshots) {
  for (const power::Snapshot& look : snapshots) {
    widen(seen.gpu_clock_mhz, look.gpu_clock_mhz);
    widen(seen.memory_clock_mhz, look.memory_clock_mhz);
    widen(seen.temperature_c, look.temperature_c);
    seen.peak_memory_bytes = std::max(seen.peak_memory_bytes, look.memory_used_bytes);
    seen.process_memory_bytes = std::max(seen.process_memory_bytes, look.process_memory_bytes);
    seen.other_processes = std::max(seen.other_processes, look.other_processes);
    if (!look.throttle_reasons) continue;
    seen.throttled_share =
        seen.throttled_share.value_or(0) + (look.throttle_reasons->empty() ? 0 : 1);
    std::ranges::copy_if(
        *look.throttle_reasons, std::back_inserter(seen.throttle_reasons),
        [&](const std::string& reason) { return !holds(seen.throttle_reasons, reason); });
  }
  if (seen.throttled_share) *seen.throttled_share /= static_cast<double>(snapshots.size());
  return seen;
}

void warn_of_doubts(const Conditions& seen, const Reporter& reporter) {
  if (const int others = seen.other_processes.value_or(0); others > 0) {
    reporter.warn("gpu-shared",
                  "{processes} other process{0} the GPU, which may slow it and count in its "
                  "energy; see nvidia-smi",
                  others == 1 ? " is using" : "es are using", fmt::arg("processes", others));
  }
  if (seen.partitioned)
    reporter.warn("gpu-partitioned",
                  "the GPU is split by MIG, so its power and energy are those of all its instances "
                  "together; measure energy on a whole GPU");
  const auto& clock = seen.gpu_clock_mhz;
  if (!seen.throttle_reasons.empty()) {
    reporter.warn("gpu-throttled",
                  "the GPU was throttled ({reasons}) in {percent:.0f}% of the readings, so its "
                  "speed depends on how long it runs; --soak 30s measures the settled speed",
                  fmt::arg("reasons", join(seen.throttle_reasons)),
                  fmt::arg("percent", 100 * seen.throttled_share.value_or(0)));
  } else if (clock && clock->max > clock->min * (1 + kMostClockChange)) {
    reporter.warn("gpu-clock-moved",
                  "the GPU's clock moved between {min_mhz:.0f} and {max_mhz:.0f} MHz; give a "
                  "longer --warmup, or fix the clocks{0}",
                  seen.l4t.empty() ? "" : " with jetson_clocks", fmt::arg("min_mhz", clock->min),
                  fmt::arg("max_mhz", clock->max));
  }
  if (seen.temperature_c && seen.temperature_c->max >= kHotCelsius) {
    reporter.warn(
        "gpu-hot",
        "the GPU reached {temperature_c:.0f} °C, where it may slow down; check its cooling",
        fmt::arg("temperature_c", seen.temperature_c->max));
  }
}

}  // namespace

void widen(std::optional<Range>& range, const std::optional<double>& value) {
  if (value)
    range = range ? Range{std::min(range->min, *value), std::max(range->max, *value)}
                  : Range{*value, *value};
}

ConditionWatch::ConditionWatch(const GpuIdentity& gpu, Reporter reporter)
    : reporter_(std::move(reporter)) {
  try {
    if (power::is_jetson() && !gpu.discrete) {
      probe_ = power::probe_jetson();
    } else if (!gpu.uuid.empty()) {
      probe_ = power::probe_gpu(gpu.uuid);
    }
  } catch (const BackendError& error) {
    reporter_.warn("no-conditions",
                   "the GPU's clocks, throttling and other users are not recorded: {cause}",
                   fmt::arg("cause", error.what()));
  }
}

void ConditionWatch::start() {
  if (!probe_) return;
  recorder_.emplace(
      [look = probe_->look, due = Nanos{}]() mutable -> std::optional<power::Snapshot> {
        if (now() >= due) {
          due = now() + kPeriod;
          return look();
        }
        std::this_thread::sleep_for(5ms);
        return std::nullopt;
      });
}

std::optional<Conditions> ConditionWatch::finish() {
  if (!probe_ || !recorder_) return std::nullopt;
  Conditions seen = summarise(probe_->fixed, recorder_->stop().items);
  warn_of_doubts(seen, reporter_);
  return seen;
}

}  // namespace trtdyno::measure
