#include "backends/tensorrt/installation.hpp"

#include <mutex>
#include <regex>

#include "backends/cuda/device.hpp"
#include "backends/tensorrt/module.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"
#include "core/names.hpp"

namespace trtdyno::tensorrt {
namespace {

/// Never freed: TensorRT holds on to its logger until the process ends.
struct Registry {
  std::mutex mutex;
  PythonDriverFactory python;
  std::map<std::string, std::unique_ptr<Installation>> opened;
};

Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

LibraryQuery query_for(Family family, const fs::path& given) {
  const Release any{family};
  if (any.rtx()) {
    return {any.product(),   "TRTDYNO_TENSORRT_RTX",   given,
            any.core_stem(), {"libtensorrt_rtx.so.1"}, {"tensorrt_rtx_libs"}};
  }
  return {any.product(),
          "TRTDYNO_TENSORRT",
          given,
          any.core_stem(),
          {"libnvinfer.so.11", "libnvinfer.so.10", "libnvinfer.so.8"},
          {"tensorrt_libs", "tensorrt"}};
}

fs::path module_file(const Release& release) {
  return module_folder() /
         fmt::format("{}-{}.{}.so", release.backend(), release.major, release.minor);
}

Release release_of(Family family, const SharedLibrary& library) {
  const Release release =
      Release::from_code(family, library.get<std::int32_t()>("getInferLibVersion")());
  if (!release.supported()) {
    fail("{} is {}, and 8.5 or later is needed", library.path().string(), release.title());
  }
  return release;
}

std::optional<Release> best_module(const Release& release) {
  std::optional<Release> best;
  for (const Release& module : native_modules()) {
    if (release.runs_code_for(module) && (!best || module.minor > best->minor)) best = module;
  }
  return best;
}

Release require_module(const Release& release, const SharedLibrary& library) {
  if (const auto module = best_module(release)) return *module;
  fail(
      "{} is at {}, but this trtdyno has no native driver for it. Run trtdyno from a Python that "
      "has its bindings (pip install trtdyno there), or build with -DTRTDYNO_TENSORRT_HEADERS=<its "
      "SDK>/include",
      release.title(), library.path().string());
}

template <class Create>
Installation* open_once(const std::string& key, Family family, const char* driver_name,
                        Create create) {
  auto& slot = registry().opened[key];
  if (!slot) slot = std::make_unique<Installation>(Release{family});
  Installation& installation = *slot;
  if (installation.driver) return &installation;
  auto driver = create([&installation](runtime::LogLevel level, std::string_view line) {
    installation.log.write(level, line);
  });
  if (!driver) return nullptr;
  installation.release = driver->release();
  if (!installation.release.supported())
    fail("{} is installed, and 8.5 or later is needed", installation.release.title());
  installation.offer = driver->offer();
  installation.driver_name = driver_name;
  installation.driver = std::move(driver);
  return &installation;
}

Installation& open_native(Family family, const SharedLibrary& library) {
  const Release release = release_of(family, library);
  const SharedLibrary module(module_file(require_module(release, library)));
  auto* const create = module.get<CreateDriver>(TRTDYNO_STRINGIFY(TRTDYNO_CREATE_DRIVER));
  return *open_once(library.path(), family, "native", [&](const LogSink& log) {
    return std::unique_ptr<Driver>(create(library, release, log));
  });
}

Installation* open_python(Family family) {
  if (!registry().python) return nullptr;
  return open_once("python " + Release{family}.backend(), family, "python",
                   [&](const LogSink& log) { return registry().python(family, log); });
}

/// The native driver for the first library found, which is the one that Python would import too.
Installation* open_first_if_native(Family family, const LibraryQuery& query) {
  const auto in_family = [&](const Release& module) { return module.family == family; };
  if (std::ranges::none_of(native_modules(), in_family)) return nullptr;
  try {
    return &open_native(family, find_library(query, [](const SharedLibrary&) {}));
  } catch (const BackendError&) {
    return nullptr;
  }
}

}  // namespace

void require_start(Installation& trt) {
  const std::scoped_lock lock(registry().mutex);
  trt.started = trt.started || trt.driver->starts();
  if (trt.started) return;
  fail(
      "{} cannot start with this driver, which is for CUDA {}. Its builds for CUDA 12 need driver "
      "525 or "
      "later, and those for CUDA 13 need 580; update the driver, or install a build for an older "
      "CUDA{}",
      trt.release.title(), cuda::driver_version(), trt.log.take_errors());
}

std::vector<Release> native_modules() {
  static const std::regex pattern(R"(tensorrt(-rtx)?-(\d{1,3})\.(\d{1,3})\.so)");
  std::vector<Release> releases;
  for (const fs::path& file : list_folder(module_folder())) {
    const std::string name = file.filename();
    if (std::smatch parts; std::regex_match(name, parts, pattern)) {
      releases.push_back({parts[1].matched ? Family::rtx : Family::classic, std::stoi(parts[2]),
                          std::stoi(parts[3])});
    }
  }
  return releases;
}

void register_python_driver(PythonDriverFactory factory) {
  const std::scoped_lock lock(registry().mutex);
  registry().python = std::move(factory);
}

Installation& find_installation(Family family, const std::string& driver, const fs::path& library) {
  const std::scoped_lock lock(registry().mutex);
  const LibraryQuery query = query_for(family, library);
  const bool chosen_library = !explicit_library(query).empty();
  if (driver == "python") {
    if (!registry().python)
      reject("--driver python needs the Python entry point, which pip installs");
    if (chosen_library) {
      reject(
          "the Python driver uses the library that its bindings load; leave out --library and {}",
          query.variable);
    }
    if (Installation* found = open_python(family)) return *found;
    throw LibraryAbsent(fmt::format("the Python bindings of {} were not found", query.title));
  }
  if (driver.empty() && !chosen_library) {
    if (Installation* found = open_first_if_native(family, query)) return *found;
    if (Installation* found = open_python(family)) return *found;
  }
  const auto check = [&](const SharedLibrary& found) {
    require_module(release_of(family, found), found);
  };
  return open_native(family, find_library(query, check));
}

}  // namespace trtdyno::tensorrt
