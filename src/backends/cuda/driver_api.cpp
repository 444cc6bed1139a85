#include "backends/cuda/driver_api.hpp"

#include "core/fail.hpp"
#include "core/library_search.hpp"

namespace trtdyno::cuda {
namespace {

std::string name_of(CUresult status) {
  const char* name = nullptr;
  auto* const look_up = api().library.find<CUresult(CUresult, const char**)>("cuGetErrorName");
  if (look_up != nullptr) look_up(status, &name);
  return name != nullptr ? name : fmt::format("CUDA error {}", static_cast<int>(status));
}

SharedLibrary find_driver() {
  try {
    return find_library({.title = "the NVIDIA driver (libcuda.so.1)",
                         .variable = "TRTDYNO_CUDA",
                         .stem = "libcuda.so",
                         .system_names = {"libcuda.so.1"}},
                        [](const SharedLibrary& library) { std::ignore = DriverApi{library}; });
  } catch (const LibraryAbsent& error) {
    // To a backend's caller, that type means that installing the backend would help.
    fail("{}", error.what());
  }
}

}  // namespace

const DriverApi& api() {
  static const DriverApi functions{find_driver()};
  return functions;
}

void check(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    fail(
        "out of GPU or pinned memory in {}; use a smaller batch or shape, or stop other programs "
        "on the GPU",
        call);
  }
  fail("{} failed with {}", call, name_of(status));
}

}  // namespace trtdyno::cuda
