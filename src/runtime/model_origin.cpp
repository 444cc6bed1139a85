
#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "data/images/image_input.hpp"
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
  hints.metadata = own.ultralytics;
  if (onnx) {
    for (const auto& [key, value] : onnx->metadata) hints.metadata[key] = value;
  }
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
  data::PreprocessingHints hints = source.hints();
  if (source.onnx && source.onnx->signature.inputs.size() == 1) {
    if (const Port& input = source.onnx->signature.inputs.front(); input.shape.size() == 4)
      hints.size = data::size_taken(input, {});
  }
  made.classes = hints.classes;
  for (const char* key : {"author", "description", "task", "head", "imgsz", "stride", "names",
                          "args", "end2end", "kpt_shape"}) {
    if (hints.metadata.contains(key) && hints.metadata.contains("imgsz"))
      made.ultralytics[key] = hints.metadata.at(key);
  }
  // Random crops are for calibration alone.
  if (used && !used->seed) {
    made.preprocessing = used;
    return made;
  }
  try {
    made.preprocessing = data::stated_preprocessing(hints);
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
