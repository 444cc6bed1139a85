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

Typing choose_typing(const Installation& trt, const Recipe& recipe, const graph::OnnxModel* model) {
  if (recipe.parse.strongly_typed) {
    require_offer(trt,
                  !trt.offer.weak_typing() ||
                      trt.offer.has("NetworkDefinitionCreationFlag", "STRONGLY_TYPED"),
                  "--strongly-typed", "leave it out, or use TensorRT 10");
  }
  Typing typing{.strong = recipe.parse.strongly_typed || !trt.offer.weak_typing()};
  if (!typing.strong && model != nullptr) typing.flags = flags_of_model(*model);
  std::erase_if(typing.flags,
                [&](const std::string& flag) { return !trt.offer.has("BuilderFlag", flag); });

  const Names requested = split(recipe.precision, "+");
  for (const std::string& precision : requested) {
    if (!precision.empty() && precision != "fp32") add_requested(trt, precision, typing);
  }
  typing.dummy_ranges = recipe.timing_only;
  return typing;
}

}  // namespace trtdyno::tensorrt
