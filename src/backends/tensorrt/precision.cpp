#include "backends/tensorrt/precision.hpp"

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"

namespace trtdyno::tensorrt {
namespace {

/// A weakly typed builder would run these in FP32, or fail, unless their flags are set.
std::set<std::string> flags_of_model(const graph::OnnxModel& model) {
  std::set<std::string> flags;
  if (model.types.contains(DType::float16)) flags.insert("FP16");
  if (model.types.contains(DType::bfloat16)) flags.insert("BF16");
  if (!model.quantised()) return flags;
  const bool fp8 = model.types.contains(DType::float8_e4m3);
  if (fp8) flags.insert("FP8");
  if (model.types.contains(DType::int4)) flags.insert("INT4");
  if (!fp8 || model.types.contains(DType::int8)) flags.insert("INT8");
  return flags;
}

/// NVIDIA supports INT4 and FP8 only so. A request for the builder's own types keeps weak typing.
bool needs_strong_typing(const Installation& trt, const graph::OnnxModel& model,
                         const Recipe& recipe) {
  return model.quantised() &&
         (model.types.contains(DType::int4) || model.types.contains(DType::float8_e4m3)) &&
         trt.offer.has("NetworkDefinitionCreationFlag", "STRONGLY_TYPED") &&
         recipe.precision.empty() && recipe.edits.layer_precisions.empty() &&
         recipe.edits.tensor_types.empty();
}

void add_requested(const Installation& trt, const std::string& precision, Typing& typing) {
  const std::string flag = uppercase(precision);
  if (typing.strong) {
    reject(
        "--precision {}: {} takes every type from the model; export the model in that precision "
        "and leave the option out{}",
        precision, trt.offer.weak_typing() ? "a strongly typed network" : trt.release.title(),
        trt.offer.weak_typing() ? ", or leave out --strongly-typed" : "");
  }
  require_offer(trt, trt.offer.has("BuilderFlag", flag), "--precision " + precision,
                "use fp16, or a later TensorRT");
  if (flag == "FP8" && !typing.flags.contains(flag)) {
    reject(
        "--precision fp8: TensorRT uses FP8 only where the model has FP8 Q/DQ nodes; use "
        "--precision-method graph");
  }
  typing.flags.insert(flag);
}

}  // namespace

Typing choose_typing(const Installation& trt, const Recipe& recipe, const graph::OnnxModel* model,
                     bool dla) {
  if (recipe.parse.strongly_typed) {
    require_offer(trt,
                  !trt.offer.weak_typing() ||
                      trt.offer.has("NetworkDefinitionCreationFlag", "STRONGLY_TYPED"),
                  "--strongly-typed", "leave it out, or use TensorRT 10");
  }
  Typing typing{.strong = recipe.parse.strongly_typed || !trt.offer.weak_typing() ||
                          (model != nullptr && needs_strong_typing(trt, *model, recipe))};
  if (!typing.strong && model != nullptr) typing.flags = flags_of_model(*model);
  std::erase_if(typing.flags,
                [&](const std::string& flag) { return !trt.offer.has("BuilderFlag", flag); });

  const Names requested = split(recipe.precision, "+");
  for (const std::string& precision : requested) {
    if (!precision.empty() && precision != "fp32") add_requested(trt, precision, typing);
  }
  if (dla && !typing.strong && !typing.flags.contains("FP16") && !typing.flags.contains("INT8")) {
    if (!recipe.precision.empty())
      reject("--dla-core: a DLA has only FP16 and INT8; give one of those as --precision");
    typing.flags.insert("FP16");
  }
  const bool obeys = trt.release.can_obey_pins(model != nullptr && model->quantised());
  typing.constraint_flag = obeys ? "OBEY_PRECISION_CONSTRAINTS" : "PREFER_PRECISION_CONSTRAINTS";
  typing.dummy_ranges = recipe.timing_only;
  return typing;
}

}  // namespace trtdyno::tensorrt
