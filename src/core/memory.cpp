#include "core/memory.hpp"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>

#include "core/fail.hpp"
#include "core/units.hpp"

namespace trtdyno {
namespace {

// Asking the kernel costs more than a small allocation does.
constexpr std::size_t kWorthChecking = std::size_t{64} << 20U;

/// The number after `key` in a file of "key number" lines, or its first number with no key.
std::optional<std::size_t> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  std::string word;
  while (!key.empty() && file >> word && word != key) {
  }
  std::size_t value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

std::size_t available_memory() {
  std::size_t available = std::numeric_limits<std::size_t>::max();
  if (const auto kib = number_in("/proc/meminfo", "MemAvailable:")) available = *kib * 1024;
  if (const auto limit = number_in("/sys/fs/cgroup/memory.max")) {
    const std::size_t used = number_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
    available = std::min(available, *limit - std::min(*limit, used));
  }
  return available;
}

}  // namespace

void require_memory(std::size_t bytes, const std::function<std::string()>& what) {
  if (bytes < kWorthChecking) return;
  const std::size_t available = available_memory();
  if (bytes > available) {
    fail("out of memory: {} needs {}, and {} is free; use a smaller batch or shape", what(),
         format_bytes(bytes), format_bytes(available));
  }
}

std::size_t resident_memory() {
  return number_in("/proc/self/status", "VmRSS:").value_or(0) * 1024;
}

}  // namespace trtdyno
