#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno {

struct DataOptions {
  /// A folder of images, a .npz file of arrays named for the inputs, or "dataset:imagenette".
  std::string source;
  /// Takes only so many samples, evenly spread over the set.
  std::optional<std::size_t> samples;
};

struct EvaluateOptions {
  DataOptions data;
  /// Fills Accuracy::per_class.
  bool per_class = false;
  /// Fills Accuracy::predictions.
  bool predictions = false;
};

struct CheckOptions {
  /// The model to agree with. By default the same ONNX in FP32, on ONNX Runtime's CPU backend.
  /// It runs on the checked model's inputs, and reports to its observer.
  std::optional<Model> against;
  Options against_options;
  /// Instead of a model, outputs in a .npy, .npz or Polygraphy JSON file.
  std::filesystem::path saved_outputs;
  /// Real inputs, instead of those of Options::inputs; 32 samples by default.
  DataOptions data;
  /// Both default to what suits the precision.
  std::optional<double> max_relative_error;
  std::optional<double> min_cosine;
  /// On a mismatch, looks for the first tensor that goes wrong.
  bool find_layer = false;
  /// Writes the inputs to this tensor file.
  std::filesystem::path save_inputs;
};

}  // namespace trtdyno
