#pragma once

#include <functional>
#include <memory>
#include <string>

#include "backends/tensorrt/driver.hpp"
#include "backends/tensorrt/kept_kernels.hpp"
#include "core/files.hpp"

namespace trtdyno::tensorrt {

/// A TensorRT library, reached through one driver. It lasts as long as the process.
struct Installation {
  explicit Installation(const Release& unknown) : log(unknown.product()) {}

  runtime::BackendLog log;
  std::unique_ptr<Driver> driver;
  std::string driver_name;
  Release release;
  Offer offer;
  bool started = false;
  KeptKernels kept_kernels;
};

/// Finds a family's library and a driver for it: the native one if a module fits the library, or
/// else the Python one. `driver` and `library` are the options, and may be empty.
/// Throws LibraryAbsent if the family is not installed, and BackendError if it does not work.
Installation& find_installation(Family family, const std::string& driver, const fs::path& library);

/// Imports a family's bindings. Returns null if they are not installed.
using PythonDriverFactory = std::function<std::unique_ptr<Driver>(Family, const LogSink&)>;

/// Called by the Python entry point, before any search.
void register_python_driver(PythonDriverFactory factory);

/// The releases whose native modules this build has.
std::vector<Release> native_modules();

/// Throws BackendError, with the driver that it needs, unless its runtime starts on this GPU.
void require_start(Installation& trt);

}  // namespace trtdyno::tensorrt
