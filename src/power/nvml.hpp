#pragma once

#include <string>

namespace trtdyno::power {

struct NvmlFacts {
  std::string path;
  std::string driver_version;
};

/// Opens and starts NVML. Throws BackendError if it cannot.
NvmlFacts probe_nvml();

}  // namespace trtdyno::power
