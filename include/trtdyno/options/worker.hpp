#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trtdyno/options/measure.hpp"

namespace trtdyno {

/// A process that stays alive between trials, and is started again after a crash.
struct WorkerOptions {
  /// Any command that speaks the protocol on its standard streams, such as
  /// {"ssh", "board", "trtdyno", "worker"}. Empty starts `trtdyno worker` on this machine.
  std::vector<std::string> command;
  /// For one build or measurement; an hour by default.
  std::optional<Seconds> timeout;
  /// The GPU's CUDA index, in place of BackendOptions::device.
  std::optional<int> device;
};

}  // namespace trtdyno
