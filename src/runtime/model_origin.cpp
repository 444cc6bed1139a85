
#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno {

std::optional<runtime::Provenance> detail::ModelData::provenance() const {
  if (manifest) return manifest->provenance;
  if (!onnx || !onnx->metadata.contains(runtime::kProvenanceKey)) return std::nullopt;
  return read_or_reject(
      fmt::format("cannot use the metadata {} of {}", runtime::kProvenanceKey, label()),
      "Convert the model again, or remove that entry", [&] {
        return runtime::decode_provenance(parse_json(onnx->metadata.at(runtime::kProvenanceKey)));
      });
}

data::PreprocessingHints detail::ModelData::hints() const {
  const runtime::Provenance own = provenance().value_or(runtime::Provenance{});
  data::PreprocessingHints hints{
      .model = path, .recorded = own.preprocessing, .classes = own.classes};
  if (onnx) hints.metadata = onnx->metadata;
  if (const Json prefix = try_parse_json(ultralytics_metadata); prefix.is_object()) {
    for (const auto& [key, value] : prefix.items())
      hints.metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  hints.classes = data::stated_classes(hints);
  return hints;
}

runtime::Provenance runtime::provenance_from(const ModelData& source,
                                             const std::optional<Preprocessing>& used) {
  Provenance made = source.provenance().value_or(Provenance{.source = source.identity()});
  const data::PreprocessingHints hints = source.hints();
  made.classes = hints.classes;
  // Random crops are for calibration alone.
  if (used && !used->seed) {
    made.preprocessing = used;
    return made;
  }
  try {
    made.preprocessing = data::stated_preprocessing(hints, Reporter());
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): reading images will ask for it
  }
  return made;
}

void runtime::require_real_ranges(const ModelData& model) {
  if ((model.manifest && model.manifest->precision.timing_only) ||
      model.provenance().value_or(Provenance{}).invented_ranges)
    reject(
        "{} was made with --timing-only, so its outputs are meaningless; make it again with "
        "--calib",
        model.label());
}

}  // namespace trtdyno
