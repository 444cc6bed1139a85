#include "core/system.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>

#include <array>
#include <cmath>
#include <ctime>
#include <set>

#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno {
namespace {

int cores_in_affinity() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::set<std::string> cores;
  for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    const auto path =
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu);
    cores.insert(read_system_file(path).value_or(path));
  }
  return static_cast<int>(cores.size());
}

}  // namespace

std::string_view trtdyno_version() { return TRTDYNO_VERSION; }

std::string cpu_name() {
  for (const std::string& line : split(read_system_file("/proc/cpuinfo").value_or(""), "\n")) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  utsname system{};
  ::uname(&system);
  return fmt::format("{} CPU", std::data(system.machine));
}

int usable_cores(const std::string& cgroups) {
  const int cores = cores_in_affinity();
  const auto read = [&](const char* file) {
    return read_system_file(cgroups + "/" + file).value_or("");
  };
  Names limit = split(read("cpu.max"), " ");
  // Version 1 has a file for each, and -1 for no limit.
  if (limit.size() != 2) limit = {read("cpu/cpu.cfs_quota_us"), read("cpu/cpu.cfs_period_us")};
  const auto quota = to_number(limit.front());
  const auto period = to_number(limit.back());
  if (!(quota > 0) || !(period > 0)) return cores;
  return std::clamp(static_cast<int>(std::floor(quota.value_or(1) / period.value_or(1))), 1, cores);
}

std::string operating_system() {
  utsname system{};
  ::uname(&system);
  return join({std::data(system.sysname), std::data(system.release), std::data(system.machine)},
              " ");
}

std::string utc_timestamp() {
  const std::time_t seconds = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace trtdyno
