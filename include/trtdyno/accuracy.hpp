#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/compare.hpp"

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

/// Top-1 and top-5 of every job on the same samples, and each later one against the first.
/// Once cancelled, returns what was counted, with Status::interrupted.
TRTDYNO_API Report evaluate(const std::vector<Job>& jobs, const EvaluateOptions& options,
                            const Observer& observer = {});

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

/// Compares a model's outputs with a reference. A mismatch is no error: see Result::check.
TRTDYNO_API Result check(const Model& model, const Options& options = {},
                         const CheckOptions& check_options = {});

}  // namespace trtdyno
