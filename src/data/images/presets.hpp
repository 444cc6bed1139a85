#pragma once

#include <map>
#include <optional>

#include "core/files.hpp"
#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result/preprocessing.hpp"

// Where a model's preprocessing comes from, before its input and the options settle it.
namespace trtdyno::data {

struct PreprocessingHints {
  /// The model's file, beside which a configuration may lie; empty if it has none.
  fs::path model;
  /// ONNX's, or what Ultralytics put before the plan.
  std::map<std::string, std::string> metadata;
  /// What was recorded when it was converted or built.
  std::optional<Preprocessing> recorded;
  Names classes;
  Signature signature;
  /// The height and the width that it takes, if they are known.
  Shape size;
};

/// The preset or configuration that the options name, or else the hints, or else the decoder.
/// Its size and resize are the usual ones, and the size is empty if none is usual.
Preprocessing base_preprocessing(const ImageOptions& options, const PreprocessingHints& hints,
                                 const Reporter& reporter);

/// What the model, or a file beside it, tells.
std::optional<Preprocessing> stated_preprocessing(const PreprocessingHints& hints);

/// The names of its classes, in order, from its metadata or a configuration beside it.
Names stated_classes(const PreprocessingHints& hints);

/// The presets that crop the centre, which differ in their values.
Names classifier_presets();

/// The file that --preprocess names. Empty for a preset, whatever files there are.
fs::path preprocess_file(const std::string& name);

/// Those of these files that lie beside a model, or above its folder `onnx`.
std::vector<fs::path> files_beside(const fs::path& model, const Names& names);
/// The files that may hold a model's preprocessing, best first.
std::vector<fs::path> configs_beside(const fs::path& model);

/// Reads timm's or Hugging Face's configuration, for a model of the size `taken`. Nothing for JSON
/// of another kind.
std::optional<Preprocessing> read_preprocessor_config(const fs::path& path, const Shape& taken);

}  // namespace trtdyno::data
