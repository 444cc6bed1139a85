#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno {

struct EvaluateOptions {
  DataOptions data;
  /// Fills Accuracy::per_class, or else TaskResult's.
  bool per_class = false;
  /// Fills Accuracy::predictions, or else TaskResult's.
  bool predictions = false;
  /// Instead of a task's own. Every output is then kept until the end.
  Metric metric;
  /// Fills Report::accuracy_gate: how much less a model may score than the first, or `baseline`.
  std::optional<double> max_drop;
  /// An earlier evaluation's JSON document.
  std::filesystem::path baseline;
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
  /// Either replaces the default criteria by limits on the worst element and on the cosine.
  std::optional<double> max_relative_error;
  std::optional<double> min_cosine;
  /// On a mismatch, looks for the first tensor that goes wrong.
  bool find_layer = false;
  /// Writes the inputs to this tensor file.
  std::filesystem::path save_inputs;
  /// By output; a name may hold one `*`. An output that has either is judged element by element,
  /// and fails where its error passes both. The other one is then 1e-5.
  std::map<std::string, double> absolute_tolerances;
  std::map<std::string, double> relative_tolerances;
};

}  // namespace trtdyno
