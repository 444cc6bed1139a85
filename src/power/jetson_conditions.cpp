#include <fmt/format.h>

#include "core/units.hpp"
#include "power/conditions.hpp"
#include "power/sensor.hpp"

namespace trtdyno::power {
namespace {

std::string text_of(const fs::path& file) {
  return read_system_file(system_root() / file).value_or("");
}

/// The word that follows `mark` in `text`; empty if there is none.
std::string word_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return "";
  const std::string_view rest = trim(text.substr(at + mark.size()));
  return std::string(rest.substr(0, rest.find_first_of(" \t\n,>")));
}

/// From "# R36 (release), REVISION: 4.3, …".
std::string l4t_release() {
  const std::string text = text_of("etc/nv_tegra_release");
  const std::string major = word_after(text, "# R");
  return major.empty() ? "" : major + "." + word_after(text, "REVISION:");
}

/// nvpmodel keeps the mode's number in its status file, and its name in its configuration.
std::string power_mode() {
  const auto id = to_integer(word_after(text_of("var/lib/nvpmodel/status"), "pmode:"));
  if (!id) return "";
  for (const std::string& line : split(text_of("etc/nvpmodel.conf"), "\n")) {
    if (line.starts_with("< POWER_MODEL") && to_integer(word_after(line, "ID=")) == id)
      return word_after(line, "NAME=");
  }
  return std::to_string(*id);
}

fs::path gpu_clock_file() {
  for (const fs::path& device : list_folder(system_root() / "sys/class/devfreq")) {
    const std::string name = device.filename();
    for (const char* gpu : {".gpu", ".gp10b", ".gv11b", ".ga10b", "gpu-gpc-0"}) {
      if (name.ends_with(gpu)) return device / "cur_freq";
    }
  }
  return {};
}

/// Those under debug/ need root.
fs::path memory_clock_file() {
  for (const char* file :
       {"sys/class/devfreq/bwmgr/cur_freq", "sys/kernel/debug/bpmp/debug/clk/emc/rate",
        "sys/kernel/debug/clk/emc/clk_rate"}) {
    if (!text_of(file).empty()) return system_root() / file;
  }
  return {};
}

fs::path temperature_file() {
  for (const fs::path& zone : list_folder(system_root() / "sys/class/thermal")) {
    if (lowercase(read_system_file(zone / "type").value_or("")).starts_with("gpu"))
      return zone / "temp";
  }
  return {};
}

/// A sensor that is switched off reads -256 degrees.
std::optional<double> positive_in(const fs::path& file, double unit) {
  const auto number = to_number(read_system_file(file).value_or(""));
  return number && *number > 0 ? std::optional(*number / unit) : std::nullopt;
}

/// The GPU shares the system's memory.
std::optional<std::uint64_t> memory_used() {
  const std::string text = text_of("proc/meminfo");
  const auto total = to_integer(word_after(text, "MemTotal:"));
  const auto available = to_integer(word_after(text, "MemAvailable:"));
  return total && available ? std::optional<std::uint64_t>((*total - *available) * 1024)
                            : std::nullopt;
}

}  // namespace

bool is_jetson() {
  return path_exists(system_root() / "etc/nv_tegra_release") ||
         contains(text_of("proc/device-tree/compatible"), "nvidia,tegra");
}

ConditionProbe probe_jetson() {
  const auto look = [gpu = gpu_clock_file(), memory = memory_clock_file(),
                     heat = temperature_file()] {
    return Snapshot{positive_in(gpu, 1e6), positive_in(memory, 1e6), positive_in(heat, 1e3),
                    memory_used()};
  };
  return {{.power_mode = power_mode(), .l4t = l4t_release()}, look};
}

}  // namespace trtdyno::power
