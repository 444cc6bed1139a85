#include "rewrite/target.hpp"

#include <charconv>

#include "core/fail.hpp"

namespace trtdyno::rewrite {
namespace {

// The sources:
//   [P] onnx/onnx-tensorrt's importers, at 8.5-GA, 8.6-GA, 10.0-GA and 10.1-GA.
//   [C] NVIDIA/TensorRT's CHANGELOG.md, at v11.1.
//   [R] TensorRT-RTX 1.6's parser and builder, asked and tried. It is the source of that whole
//       column. Where earlier releases were not tried, they get the repairs and no refusal.
using Since = Target::Since;
constexpr int kAlways = 0;
constexpr int kNever = 9999;
constexpr Since kOldest{805, 100};
constexpr Since kNewest{1101, 107};

struct OperatorRow {
  std::string_view op_types;
  Since since;
};

/// Every other standard operator is in all releases, or is left to the parser to judge.
constexpr auto kOperators = std::to_array<OperatorRow>({
    {"IsInf LayerNormalization GroupNormalization", {806, kAlways}},  // [P]
    {"CastLike Gelu Hardmax Mish", {1000, kAlways}},                  // [P]
    {"DeformConv", {1001, kNever}},                                   // [P]
    {"BlackmanWindow HammingWindow HannWindow", {1004, kAlways}},     // [C]
    {"STFT", {1005, kAlways}},                                        // [C]
    {"Attention", {1014, 106}},                                       // [C]
    {"RMSNormalization RotaryEmbedding TensorScatter", {1015, 106}},  // [C]
    {"Swish", {1100, 106}},                                           // [C]
    {"NonZero", {kAlways, kNever}},                                   // [P]
    {"AffineGrid Bernoulli BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor CenterCropPad "
     "Col2Im Compress ConcatFromSequence ConvInteger DFT Det DynamicQuantizeLinear MatMulInteger "
     "MaxRoiPool MaxUnpool MelWeightMatrix Multinomial NegativeLogLikelihoodLoss Optional "
     "OptionalGetElement OptionalHasElement QLinearConv QLinearMatMul SequenceAt SequenceConstruct "
     "SequenceEmpty SequenceErase SequenceInsert SequenceLength SequenceMap "
     "SoftmaxCrossEntropyLoss SplitToSequence StringNormalizer TfIdfVectorizer Unique",
     {kNever, kNever}},  // [P] [C]
});

struct FeatureRow {
  Feature feature;
  Since since;
};

constexpr auto kFeatures = std::to_array<FeatureRow>({
    {Feature::plugins, {kAlways, kNever}},
    {Feature::local_functions, {1000, kAlways}},      // [P]
    {Feature::shape_slices, {1000, kAlways}},         // [P]
    {Feature::upper_by_default, {kNever, kNever}},    // [P]
    {Feature::trilu_of_any_rank, {806, kAlways}},     // [P]
    {Feature::scatter_reductions, {1000, kAlways}},   // [C]
    {Feature::new_sampling_modes, {kNever, 106}},     // [P], and no mend in [C]
    {Feature::activations_in_bf16, {kNever, 106}},    // [P]
    {Feature::channel_group_norms, {1009, kAlways}},  // [C]
    {Feature::antialiasing, {kNever, kNever}},        // [P]
    {Feature::int8_convolutions, {kAlways, 107}},
    {Feature::gains_before_qdq, {1000, kAlways}},           // Seen lacking in 8.5.
    {Feature::half_attention_beside_int8, {806, kAlways}},  // Seen lacking only in 8.5.
    {Feature::empty_shapes, {1000, kAlways}},               // Seen lacking in 8.5.
    {Feature::batched_constants, {1000, kAlways}},          // Seen lacking in 8.5.
    {Feature::strong_typing, {1000, kAlways}},
    {Feature::typed_constants, {kNever, kAlways}},     // [P]
    {Feature::native_instance_norms, {806, kAlways}},  // [P]
});

struct OperandRow {
  std::string_view op_types;
  int operand;
  /// From here on, it may be computed.
  Since computed;
};

constexpr auto kConstantOperands = std::to_array<OperandRow>({
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare",
     1,
     {kNever, kNever}},                            // [P]
    {"Squeeze Unsqueeze", 1, {1007, kAlways}},     // [C]
    {"CumSum", 1, {1008, kAlways}},                // [C]
    {"Slice", 3, {1003, kAlways}},                 // [C]
    {"Pad", 3, {1004, kAlways}},                   // [C]
    {"TopK", 1, {806, kAlways}},                   // [P]
    {"OneHot", 1, {806, kAlways}},                 // [P]
    {"InstanceNormalization", 1, {806, kAlways}},  // [P]
    {"InstanceNormalization", 2, {806, kAlways}},  // [P]
    {"Dropout", 2, {kNever, kNever}},              // [P]
});

/// The parsers of 8 know no operator's changes after it. [P]
constexpr std::int64_t kOpsetOf8 = 17;

bool lists(std::string_view words, std::string_view word) {
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

Since since_of(std::string_view op_type) {
  for (const OperatorRow& row : kOperators) {
    if (lists(row.op_types, op_type)) return row.since;
  }
  return {kAlways, kAlways};
}

Since since_of(Feature feature) {
  return std::ranges::find(kFeatures, feature, &FeatureRow::feature)->since;
}

/// From "10.3" or "10.3.0". Zero if it is no version.
int release_in(std::string_view version) {
  std::vector<int> numbers;
  for (const std::string& part : split(version, ".")) {
    const char* const end = part.data() + part.size();
    if (std::from_chars(part.data(), end, numbers.emplace_back()).ptr != end || part.empty())
      return 0;
  }
  const auto is_small = [](int number) { return number >= 0 && number < 99; };
  numbers.resize(2);
  return std::ranges::all_of(numbers, is_small) ? 100 * numbers[0] + numbers[1] : 0;
}

}  // namespace

Target::Target(std::string_view name) : rtx_(name.starts_with("tensorrt-rtx")) {
  const std::string family = rtx_ ? "tensorrt-rtx" : "tensorrt";
  if (name == family) release_ = first(kNewest);
  if (name.starts_with(family + "-")) release_ = release_in(name.substr(family.size() + 1));
  if (release_ < first(kOldest))
    reject(
        "--target: expected a release from 8.5 on, such as tensorrt-8.5, tensorrt-10.3 or "
        "tensorrt-rtx-1.6, and got {}",
        quote(name));
}

std::string Target::title_of(int release) const {
  if (release == kNever) return "";
  return fmt::format("TensorRT{} {}.{}", rtx_ ? "-RTX" : "", release / 100, release % 100);
}

std::string Target::title() const { return title_of(release_); }

bool Target::is_known() const { return rtx_ ? release_ == 106 : release_ <= kNewest.classic; }

std::int64_t Target::newest_opset() const {
  return !rtx_ && release_ < 1000 ? kOpsetOf8 : std::numeric_limits<int>::max();
}

bool Target::has(Feature feature) const { return release_ >= first(since_of(feature)); }

bool Target::has_operator(std::string_view op_type) const {
  return release_ >= first(since_of(op_type));
}

std::string Target::first_with(std::string_view op_type) const {
  return title_of(first(since_of(op_type)));
}

std::string Target::first_with(Feature feature) const { return title_of(first(since_of(feature))); }

bool Target::needs_constant(std::string_view op_type, int operand) const {
  return std::ranges::any_of(kConstantOperands, [&](const OperandRow& row) {
    return row.operand == operand && release_ < first(row.computed) && lists(row.op_types, op_type);
  });
}

}  // namespace trtdyno::rewrite
