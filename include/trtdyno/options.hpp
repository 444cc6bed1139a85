#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/observer.hpp"
#include "trtdyno/recipe.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno {

struct BackendOptions {
  /// "auto", "tensorrt", "tensorrt-rtx", "ort-cuda" or "ort-cpu".
  /// Empty takes TRTDYNO_BACKEND from the environment, or else "auto".
  std::string name;
  /// The backend's shared library or its folder, instead of a search.
  std::filesystem::path library;
  /// How TensorRT is reached: "native" or "python". By default native, where it was compiled.
  std::string driver;
  /// The GPU's CUDA index; the first by default.
  std::optional<int> device;
  /// ONNX Runtime's threads; by default one per core that the process may use.
  std::optional<int> threads;
  /// The DLA core to build for and load on.
  std::optional<int> dla_core;
  /// TensorRT plugin libraries whose creators register themselves.
  std::vector<std::filesystem::path> plugins;
  /// TensorRT plugin libraries that the plugin registry loads.
  std::vector<std::filesystem::path> dynamic_plugins;
};

/// A .npy, .npz, Polygraphy JSON or raw file.
struct InputFile {
  /// The input that it feeds. May be empty if the file names its tensors, or there is one input.
  std::string name;
  std::filesystem::path path;
};

/// The shapes and contents of the inputs. Whatever is not given is generated.
struct InputOptions {
  /// By input name. A name may hold one `*`; an exact name wins.
  std::map<std::string, Shape> shapes;
  /// Free dimensions by their symbolic names.
  std::map<std::string, std::int64_t> dims;
  std::optional<std::int64_t> batch;
  /// The elements of small integer inputs, such as shape tensors.
  std::map<std::string, std::vector<std::int64_t>> values;
  std::vector<InputFile> files;
  TensorMap tensors;
  std::uint64_t seed = 0;
};

struct LoadOptions {
  /// The optimisation profile to run with.
  int profile = 0;
  /// Lets an engine file run the host code that it carries. Only for engines that you trust.
  bool allow_host_code = false;
  /// A lean runtime library to load version-compatible engines with.
  std::filesystem::path lean_runtime;
};

struct CacheOptions {
  /// False neither reads nor writes the engine cache.
  bool engines = true;
  /// Builds even if the engine is cached, and replaces it there.
  bool fresh = false;
  /// TensorRT's timing cache, which Polygraphy and trtexec may use at the same time.
  std::filesystem::path timing_cache;
  /// TensorRT-RTX's cache of compiled kernels.
  std::filesystem::path runtime_cache;
};

/// What every operation takes. An option that cannot be honoured is an InputError.
struct Options {
  BackendOptions backend;
  InputOptions inputs;
  Recipe recipe;
  LoadOptions load;
  CacheOptions cache;
  Observer observer;
};

}  // namespace trtdyno
