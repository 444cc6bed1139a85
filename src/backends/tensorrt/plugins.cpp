#include "backends/tensorrt/plugins.hpp"

#include <mutex>
#include <set>

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/shared_library.hpp"

namespace trtdyno::tensorrt {
namespace {

/// A file in the current folder wins over the loader's search.
fs::path locate(const fs::path& library) {
  return path_exists(library) || library.has_parent_path() ? fs::absolute(library) : library;
}

void load_static(Installation& trt, const fs::path& file) {
  try {
    // Its creators register themselves as it is opened, or when its own initialiser is called.
    const SharedLibrary library(file, SharedLibrary::Scope::global);
    auto* const initialise = library.find<bool(void*, const char*)>("initLibNvInferPlugins");
    if (initialise != nullptr && !initialise(trt.driver->logger(), ""))
      fail("its initLibNvInferPlugins failed");
  } catch (const BackendError& error) {
    reject("--plugin: cannot load {}: {}", quote(file.string()), error.what());
  }
}

void load_dynamic(Installation& trt, const fs::path& file) {
  require_offer(trt, trt.offer.dynamic_plugins, "--dynamic-plugin", "use --plugin");
  if (file.has_parent_path() && !path_exists(file))
    reject("--dynamic-plugin: {} does not exist", quote(file.string()));
  if (!trt.driver->load_dynamic_plugin(file)) {
    reject(
        "--dynamic-plugin: {} cannot load {}; a library whose creators register themselves needs "
        "--plugin{}",
        trt.release.title(), quote(file.string()), trt.log.take_errors());
  }
}

}  // namespace

void load_plugins(Installation& trt, const BackendOptions& options) {
  static std::mutex mutex;
  static std::set<std::tuple<const Installation*, fs::path, bool>> loaded;
  const std::scoped_lock lock(mutex);
  const auto once = [&](const fs::path& file, bool dynamic, auto load) {
    if (loaded.contains({&trt, file, dynamic})) return;
    load(trt, file);
    loaded.emplace(&trt, file, dynamic);
  };
  once({}, false, [](Installation& own, const fs::path&) { own.driver->load_stock_plugins(); });
  for (const fs::path& library : options.plugins) once(locate(library), false, load_static);
  for (const fs::path& library : options.dynamic_plugins) once(locate(library), true, load_dynamic);
}

}  // namespace trtdyno::tensorrt
