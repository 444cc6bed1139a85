#pragma once

#include <compare>
#include <string>

namespace trtdyno {

/// Which GPU a measurement runs on. Empty for the CPU.
struct GpuIdentity {
  /// As nvidia-smi shows it: "GPU-…".
  std::string uuid;
  /// A card of its own, and no part of a Tegra.
  bool discrete = false;

  auto operator<=>(const GpuIdentity&) const = default;
};

}  // namespace trtdyno
