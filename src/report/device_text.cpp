#include "report/device_text.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "report/result_text.hpp"

namespace trtdyno::report {
namespace {

std::string describe_mj(double each, const std::optional<Interval>& interval,
                        const std::optional<double>& per_sample, std::int64_t batch) {
  std::string text = fmt::format("{} mJ an inference, 95% interval {}", format_number(each),
                                 format_interval(interval.value_or(Interval{each, each})));
  return batch > 1 && per_sample
             ? fmt::format("{}; {} mJ a sample", text, format_number(*per_sample))
             : text;
}

std::string describe_power(const Energy& energy) {
  std::string text = "no total";
  if (energy.mean_w) {
    const auto [least, most] = std::ranges::minmax(energy.samples_w);
    text = fmt::format("{} W, readings from {} to {}", format_number(*energy.mean_w),
                       format_number(least, 3), format_number(most, 3));
  }
  if (energy.idle_w) text += fmt::format(", {} W idle", format_number(*energy.idle_w, 3));
  return fmt::format("{} ({}, over {:.1f} s)", text, energy.source, energy.window_s);
}

}  // namespace

void add_energy(Table& table, const Energy& energy, std::int64_t batch) {
  if (const auto& mj = energy.mj_per_inference)
    table.add({"energy", describe_mj(*mj, energy.mj_interval, energy.mj_per_sample, batch)});
  if (const auto& mj = energy.above_idle_mj_per_inference) {
    table.add({"above idle", describe_mj(*mj, energy.above_idle_mj_interval,
                                         energy.above_idle_mj_per_sample, batch)});
  }
  table.add({"power", describe_power(energy)});
  Names rails;
  for (const auto& [rail, watts] : energy.rails_w)
    rails.push_back(fmt::format("{} {} W", rail, format_number(watts, 3)));
  if (!rails.empty()) table.add({"rails", join(rails)});
}

std::string describe_conditions(const Conditions& conditions) {
  Names parts;
  const auto add = [&](std::string_view before, const std::optional<Range>& range,
                       std::string_view unit) {
    if (!range) return;
    const std::string least = fmt::format("{:.0f}", range->min);
    const std::string most = fmt::format("{:.0f}", range->max);
    parts.push_back(
        fmt::format("{}{} {}", before, least == most ? least : least + " to " + most, unit));
  };
  if (!conditions.l4t.empty()) parts.push_back("L4T " + conditions.l4t);
  if (!conditions.power_mode.empty()) parts.push_back("power mode " + conditions.power_mode);
  add("GPU ", conditions.gpu_clock_mhz, "MHz");
  add("memory ", conditions.memory_clock_mhz, "MHz");
  add("", conditions.temperature_c, "°C");
  if (conditions.process_memory_bytes) {
    parts.push_back(format_bytes(*conditions.process_memory_bytes) + " used by this process");
  } else if (conditions.peak_memory_bytes) {
    parts.push_back(format_bytes(*conditions.peak_memory_bytes) + " used by all processes");
  }
  if (!conditions.throttle_reasons.empty())
    parts.push_back("throttled by " + join(conditions.throttle_reasons, " and "));
  return join(parts);
}

}  // namespace trtdyno::report
