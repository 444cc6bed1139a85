#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trtdyno {

/// The least and the most that was seen.
struct Range {
  double min = 0;
  double max = 0;
};

/// The device's state while it was measured. What could not be read is absent or empty.
struct Conditions {
  std::string gpu_uuid;
  std::string driver;
  std::string power_mode;
  std::string l4t;
  std::optional<Range> gpu_clock_mhz;
  std::optional<Range> memory_clock_mhz;
  std::optional<Range> temperature_c;
  std::optional<std::uint64_t> peak_memory_bytes;  ///< Of the device, all processes together.
  std::optional<int> other_processes;
  std::optional<double> throttled_share;  ///< Of the readings, from 0 to 1.
  std::vector<std::string> throttle_reasons;
  std::optional<std::uint64_t> process_memory_bytes;  ///< This process's peak on the device.
  bool partitioned = false;                           ///< By MIG.
};

}  // namespace trtdyno
