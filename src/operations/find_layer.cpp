#include "operations/find_layer.hpp"

#include <cmath>

#include "accuracy/layer_search.hpp"
#include "core/fail.hpp"

namespace trtdyno::operations {
namespace {

constexpr double kLargestHalf = 65504;
// Values near FP32's own limit are masks, which mean minus infinity anyway.
constexpr double kMaskMagnitude = 1e30;

std::vector<graph::Value> values_of(const Side& side) {
  const graph::OnnxModel* const onnx = runtime::data_of(side.model).onnx_or_null();
  return onnx != nullptr ? graph::list_values(*onnx) : std::vector<graph::Value>();
}

bool exceeds_half(const Tensor& tensor) {
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    if (const double size = std::abs(tensor.get(index));
        size > kLargestHalf && size < kMaskMagnitude)
      return true;
  }
  return false;
}

class LayerFinder {
 public:
  LayerFinder(const Mismatch& mismatch, const Reporter& reporter)
      : mismatch_(mismatch),
        reporter_(reporter),
        quiet_(reporter.quiet()),
        values_(values_of(mismatch.subject)) {
    std::set<std::string> shared;
    for (const graph::Value& value : values_of(mismatch.reference)) {
      if (value.dtype) shared.insert(value.name);
    }
    for (graph::Value& value : values_) {
      if (!shared.contains(value.name)) value.dtype.reset();
    }
  }

  std::optional<WrongLayer> run() {
    if (2 * std::ranges::count_if(values_, [](const graph::Value& value) { return !value.dtype; }) >
        std::ssize(values_))
      reporter_.warn(
          "most tensors have no namesake in the reference, so the cause may lie before the one "
          "that is named");
    overflow_ = first_overflow();
    std::optional<WrongLayer> found = accuracy::find_first_wrong(
        values_, mismatch_.output, std::bind_front(&LayerFinder::probe, this), overflow_);
    if (!vanished_) return found;
    reporter_.warn(
        "with more outputs, the model was built otherwise and the mismatch went away, so the "
        "search may have passed its cause");
    return found && found->tensor.name == mismatch_.output.name ? std::nullopt : found;
  }

 private:
  /// The first value that may be in FP16 and, in the reference, does not fit it. As an output, a
  /// builder may hold it in FP32, so probing alone can miss it.
  std::string first_overflow() const {
    const bool any_may_be_half = mismatch_.builder_chose_fp16;
    Names halves;
    for (const graph::Value& value : values_) {
      if (value.dtype == DType::float16 || (any_may_be_half && value.dtype == DType::float32))
        halves.push_back(value.name);
    }
    if (halves.empty()) return "";
    const Engine engine = load_for(exposing(mismatch_.reference, halves), mismatch_.inputs, quiet_);
    auto first = halves.end();
    for (const TensorMap& iteration : mismatch_.inputs) {
      const Iterations seen = run_all(engine, {iteration}, quiet_);
      first = std::find_if(halves.begin(), first, [&](const std::string& name) {
        return exceeds_half(seen.front().at(name));
      });
    }
    return first == halves.end() ? "" : *first;
  }

  std::vector<Difference> probe(const Names& tensors) {
    reporter_.note(fmt::format("looking at {}", printable(join(tensors))));
    const auto run = [&](const Side& side) {
      return run_all(load_for(exposing(side, tensors), mismatch_.inputs, quiet_), mismatch_.inputs,
                     quiet_);
    };
    const Iterations actual = run(mismatch_.subject);
    const Iterations expected = run(mismatch_.reference);
    const auto compare = [&](const std::string& name) {
      return accuracy::compare_tensor(name, actual, expected, mismatch_.limits);
    };
    std::vector<Difference> seen;
    for (const std::string& name : tensors) {
      // Inside a network, a channel may be small by chance, so only the whole is judged.
      Difference& whole = seen.emplace_back(compare(name).front());
      if (name == overflow_)
        whole.problem = fmt::format("it reaches {:.3g}, and FP16 ends at {}", whole.reference_max,
                                    kLargestHalf);
    }
    if (std::ranges::none_of(seen, accuracy::is_mismatch) &&
        expected.front().contains(mismatch_.output.name))
      vanished_ |= std::ranges::none_of(compare(mismatch_.output.name), accuracy::is_mismatch);
    return seen;
  }

  const Mismatch& mismatch_;
  const Reporter& reporter_;
  Reporter quiet_;
  std::vector<graph::Value> values_;
  std::string overflow_;
  bool vanished_ = false;
};

}  // namespace

std::optional<WrongLayer> find_layer(const Mismatch& mismatch, const Reporter& reporter) {
  return LayerFinder(mismatch, reporter).run();
}

}  // namespace trtdyno::operations
