#include "operations/find_layer.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "tasks/layer_search.hpp"

namespace trtdyno::operations {
namespace {

// Values near FP32's own limit are masks, which mean minus infinity anyway.
constexpr double kMaskMagnitude = 1e30;

double largest_half() { return precision::find_format(DType::float16)->largest; }

std::vector<graph::Value> values_of(const Side& side) {
  const graph::OnnxModel* const onnx = runtime::data_of(side.model).onnx_or_null();
  return onnx != nullptr ? graph::list_values(*onnx->graph) : std::vector<graph::Value>();
}

bool exceeds_half(const Tensor& tensor) {
  const double largest = largest_half();
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    if (const double size = std::abs(tensor.get(index)); size > largest && size < kMaskMagnitude)
      return true;
  }
  return false;
}

/// Finds the first of some values that passes FP16's limit in any batch.
class FirstOverflow final : public tasks::Task {
 public:
  explicit FirstOverflow(Names values) : values_(std::move(values)), first_(values_.size()) {}

  void add(const data::Batch& /*batch*/, const TensorMap& outputs) override {
    for (std::size_t at = 0; at < first_; ++at) {
      if (exceeds_half(outputs.at(values_[at]))) first_ = at;
    }
  }

  std::string name() const { return first_ < values_.size() ? values_[first_] : ""; }

 private:
  Names values_;
  std::size_t first_;
};

class LayerFinder {
 public:
  LayerFinder(const Mismatch& mismatch, const Reporter& reporter)
      : mismatch_(mismatch),
        reporter_(reporter),
        quiet_(reporter.quiet()),
        subject_(mismatch.subject) {
    const Names rescaled = convert_once();
    values_ = values_of(subject_);
    std::set<std::string> shared;
    for (const graph::Value& value : values_of(mismatch.reference)) {
      if (value.dtype && !holds(rescaled, value.name)) shared.insert(value.name);
    }
    for (graph::Value& value : values_) {
      if (!shared.contains(value.name)) value.dtype.reset();
    }
  }

  std::optional<WrongLayer> run() {
    if (!converted_ && 2 * std::ranges::count_if(values_, [](const graph::Value& value) {
                         return !value.dtype;
                       }) > std::ssize(values_))
      reporter_.warn(
          "few-shared-tensors",
          "most tensors have no namesake in the reference, so the cause may lie before the one "
          "that is named");
    overflow_ = first_overflow();
    std::optional<WrongLayer> found = tasks::find_first_wrong(
        values_, mismatch_.output, std::bind_front(&LayerFinder::probe, this), overflow_);
    if (!vanished_) return found;
    reporter_.warn(
        "mismatch-vanished",
        "with more outputs, the model was built otherwise and the mismatch went away, so the "
        "search may have passed its cause");
    return found && found->tensor.name == mismatch_.output.name ? std::nullopt : found;
  }

 private:
  /// So that no probe calibrates again, or gets another plan. Returns the values that it rescaled.
  Names convert_once() {
    const prepare::EngineData& loaded = prepare::data_of(mismatch_.engine);
    if (loaded.origin.precision.method != "graph" || !mismatch_.calibrator) return {};
    Options& options = subject_.options;
    if (const std::string& chosen = loaded.origin.precision.chosen; !chosen.empty())
      options.recipe.precision = chosen;
    // What rounds on a CPU comes after each probe's outputs are chosen.
    const prepare::Lowering lowering(mismatch_.calibrator, options, loaded.backend->capabilities(),
                                     quiet_, prepare::Use::judge);
    const prepare::Lowered lowered = lowering.convert();
    subject_.model = lowered.model;
    options.recipe = lowering.rest();
    options.recipe.rewrite = "none";
    options.images = {};
    options.text = {};
    subject_ = fitted_to(subject_, mismatch_.inputs);
    converted_ = true;
    return lowered.rescaled;
  }

  /// The first value that may be in FP16 and, in the reference, does not fit it. As an output, a
  /// builder may hold it in FP32, so probing alone can miss it.
  std::string first_overflow() const {
    const bool any_may_be_half = holds(split(subject_.options.recipe.precision, "+"), "fp16");
    Names halves;
    for (const graph::Value& value : values_) {
      if (value.dtype == DType::float16 || (any_may_be_half && value.dtype == DType::float32))
        halves.push_back(value.name);
    }
    if (halves.empty()) return "";
    FirstOverflow first(halves);
    run_exposing(mismatch_.reference, halves, first);
    return first.name();
  }

  void run_exposing(const Side& side, const Names& tensors, tasks::Task& task) const {
    run_all(load(exposing(side, tensors), quiet_), mismatch_.inputs, task, quiet_);
  }

  std::vector<Difference> probe(const Names& tensors) {
    reporter_.note("probing", "looking at {0}", printable(join(tensors)),
                   fmt::arg("tensors", join(tensors)));
    tasks::Recorder expected;
    run_exposing(mismatch_.reference, tensors, expected);
    tasks::OutputError error(tasks::expected_in(expected.outputs));
    run_exposing(subject_, tensors, error);
    const std::vector<Difference> all = error.differences(mismatch_.limits);
    std::vector<Difference> seen;
    for (const std::string& name : tensors) {
      // Inside a network, a channel may be small by chance, so only the whole is judged.
      Difference& whole = seen.emplace_back(*find_named(all, name));
      if (name == overflow_)
        whole.problem = fmt::format("it reaches {:.3g}, and FP16 ends at {}", whole.reference_max,
                                    largest_half());
    }
    const auto is_the_mismatch = [&](const Difference& found) {
      return found.name == mismatch_.output.name && tasks::is_mismatch(found);
    };
    if (std::ranges::none_of(seen,
                             [](const Difference& found) { return tasks::is_mismatch(found); }) &&
        find_named(all, mismatch_.output.name) != nullptr)
      vanished_ |= std::ranges::none_of(all, is_the_mismatch);
    return seen;
  }

  const Mismatch& mismatch_;
  const Reporter& reporter_;
  Reporter quiet_;
  Side subject_;
  bool converted_ = false;
  std::vector<graph::Value> values_;
  std::string overflow_;
  bool vanished_ = false;
};

}  // namespace

std::optional<WrongLayer> find_layer(const Mismatch& mismatch, const Reporter& reporter) {
  return LayerFinder(mismatch, reporter).run();
}

}  // namespace trtdyno::operations
