#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/observer.hpp"
#include "trtdyno/options/task.hpp"
#include "trtdyno/recipe.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno {

/// For the backend "trtexec".
struct TrtexecOptions {
  /// By default, "trtexec" on PATH.
  std::filesystem::path program;
  /// Added to its command line.
  std::vector<std::string> arguments;
};

struct BackendOptions {
  /// "auto", "tensorrt", "tensorrt-rtx", "ort-cuda", "ort-cpu" or, for bench(), "trtexec".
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
  TrtexecOptions trtexec;
};

struct DataOptions {
  /// Images, data.yaml, text, arrays or "dataset:imagenette". See docs/accuracy.md.
  std::string source;
  /// Takes only so many samples, evenly spread over the set.
  std::optional<std::size_t> samples;
};

/// An image, a .npy, .npz, Polygraphy JSON or raw file, or a folder of images or of arrays.
struct InputFile {
  /// The input that it feeds. May be empty if the file names its tensors, or there is one input.
  std::string name;
  std::filesystem::path path;
};

/// Greedy decoding, for a model with past and present tensors.
struct GenerateOptions {
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 0;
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
  /// The tensors of several inferences, which take turns.
  std::vector<TensorMap> runs;
  /// A set whose samples take turns; 64 by default.
  DataOptions data;
  /// Generates inputs even where their values decide the work, or where real data lack them.
  bool generated = false;
  /// bench() times the decoding. Checks and calibrations take its steps as their inputs.
  std::optional<GenerateOptions> generate;
};

struct LoadOptions {
  /// The optimisation profile to run with.
  int profile = 0;
  /// Lets an engine file run the host code that it carries. Only for engines that you trust.
  bool allow_host_code = false;
  /// A lean runtime library to load version-compatible engines with.
  std::filesystem::path lean_runtime;
  /// An ONNX model whose weights a refittable or stripped engine takes.
  std::filesystem::path refit;
  /// How much of a streaming engine's weights stays on the GPU: "auto", "50%" or "2GiB".
  std::string weight_budget;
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

/// How an image becomes an input. What is not set comes from the model, or else from `preprocess`.
struct ImageOptions {
  /// A preset such as "torchvision", the path of timm's or Hugging Face's configuration, or "auto"
  /// for labelled data. By default, what the model tells.
  std::string preprocess;
  /// The height and the width, where the model leaves them free.
  Shape size;
  /// The length of the short side before a centre crop.
  std::optional<int> resize;
  /// "bilinear" or "bicubic", as in Pillow, or "opencv-linear" or "opencv-exact".
  std::string filter;
  /// What white is before `mean` and `deviation` apply: usually 1 or 255.
  std::optional<double> pixel_max;
  /// One value, or one for each channel in the model's order.
  std::vector<double> mean;
  std::vector<double> deviation;
  /// "rgb" or "bgr".
  std::string channels;
  /// "nchw" or "nhwc".
  std::string layout;
  /// Turns each image as its EXIF orientation says.
  bool exif = false;
  /// Leaves out the images that cannot be read, which are otherwise an error.
  bool skip_unreadable = false;
  /// A detector's head, such as "yolov8". It brings the preprocessing that nothing else tells.
  std::string decode;

  bool operator==(const ImageOptions&) const = default;
};

/// How the data's labels become the model's classes.
struct LabelOptions {
  /// The model's classes, one a line, or each image's label; COCO's JSON; or a folder of masks or
  /// of target images.
  std::filesystem::path list;
  /// Names with their indices.
  std::filesystem::path class_map;
  /// Added to every index: 1 for a model whose first class is the background.
  int offset = 0;
  /// The output that is scored, where several could be.
  std::string scores;
  /// The heading of the labels' column, where several could hold them.
  std::string column;

  bool operator==(const LabelOptions&) const = default;
};

/// What every operation takes. An option that cannot be honoured is an InputError.
struct Options {
  BackendOptions backend;
  InputOptions inputs;
  Recipe recipe;
  LoadOptions load;
  CacheOptions cache;
  Observer observer;
  ImageOptions images;
  LabelOptions labels;
  TextOptions text;
  TaskOptions task;
};

}  // namespace trtdyno
