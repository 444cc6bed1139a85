#include "backends/tensorrt/vocabulary.hpp"

#include <array>

#include "core/fail.hpp"

namespace trtdyno::tensorrt {
namespace {

constexpr auto kDataTypes = std::to_array<std::pair<std::string_view, DType>>({
    {"FLOAT", DType::float32},
    {"HALF", DType::float16},
    {"BF16", DType::bfloat16},
    {"FP8", DType::float8_e4m3},
    {"E8M0", DType::float8_e8m0},
    {"FP4", DType::float4_e2m1},
    {"INT4", DType::int4},
    {"INT8", DType::int8},
    {"INT32", DType::int32},
    {"INT64", DType::int64},
    {"UINT8", DType::uint8},
    {"BOOL", DType::boolean},
});

}  // namespace

std::optional<DType> find_dtype(std::string_view enumerator) {
  for (const auto& [name, dtype] : kDataTypes) {
    if (name == enumerator) return dtype;
  }
  return std::nullopt;
}

DType dtype_of(std::string_view enumerator) {
  if (const auto dtype = find_dtype(enumerator)) return *dtype;
  fail(
      "TensorRT uses a type that is newer than this trtdyno or its native driver ({}); update "
      "trtdyno, and build it against this TensorRT's headers",
      quote(enumerator));
}

std::string data_type_for(const Installation& trt, std::string_view option, DType dtype) {
  for (const auto& [name, known] : kDataTypes) {
    if (known == dtype && trt.offer.has("DataType", std::string(name))) return std::string(name);
  }
  reject("{}: {} has no type {}; choose another", option, trt.release.title(), to_string(dtype));
}

std::string word_for(std::string_view enumerator) {
  return join(split(lowercase(enumerator), "_"), "-");
}

std::string enumerator_for(const Installation& trt, std::string_view option,
                           const std::string& type, std::string_view word) {
  Names words;
  for (const std::string& member : trt.offer.members(type)) {
    if (word_for(member) == word_for(word)) return member;
    if (member != "NONE") words.push_back(word_for(member));
  }
  require_offer(trt, !words.empty(), option, "leave it out");
  reject("{}: {} has no {}; it has {}", option, trt.release.title(), quote(word), join(words));
}

void require_offer(const Installation& trt, bool offered, std::string_view option,
                   std::string_view instead) {
  if (!offered) reject("{} does not offer {}; {}", trt.release.title(), option, instead);
}

}  // namespace trtdyno::tensorrt
