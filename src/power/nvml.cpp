#include "power/nvml.hpp"

#include <nvml.h>

#include <array>

#include "core/fail.hpp"
#include "core/library_search.hpp"

namespace trtdyno::power {

NvmlFacts probe_nvml() {
  const SharedLibrary library = find_library({.title = "NVML (libnvidia-ml.so.1)",
                                              .variable = "TRTDYNO_NVML",
                                              .stem = "libnvidia-ml.so",
                                              .system_names = {"libnvidia-ml.so.1"}},
                                             [](const SharedLibrary&) {});
  if (const nvmlReturn_t status = library.get<nvmlReturn_t()>("nvmlInit_v2")();
      status != NVML_SUCCESS) {
    fail("NVML did not start: {}",
         library.get<const char*(nvmlReturn_t)>("nvmlErrorString")(status));
  }
  std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
  library.get<nvmlReturn_t(char*, unsigned)>("nvmlSystemGetDriverVersion")(version.data(),
                                                                           version.size());
  return {library.path(), version.data()};
}

}  // namespace trtdyno::power
