#include "core/fail.hpp"
#include "data/sets/batch.hpp"
#include "data/tensor_files.hpp"
#include "graph/probing.hpp"
#include "operations/check_side.hpp"
#include "operations/find_layer.hpp"
#include "operations/rig.hpp"
#include "prepare/feeding.hpp"
#include "runtime/file_uses.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

using accuracy::is_mismatch;
using operations::Iterations;
using operations::Side;

constexpr std::size_t kUsualSamples = 32;

void validate(const Model& model, const Options& options, const CheckOptions& check) {
  if (check.against && !check.saved_outputs.empty())
    reject("give a model or saved outputs to check against, not both");
  if (check.data.samples && check.data.source.empty())
    reject("--samples applies with --data; add that, or leave it out");
  if (options.labels != LabelOptions{})
    reject("options for labels apply to `eval`; leave them out");
  if (!(check.max_relative_error.value_or(0) >= 0))
    reject("--max-error: expected a share that is not negative");
  if (!(std::abs(check.min_cosine.value_or(0)) <= 1)) reject("--min-cosine: expected -1 to 1");
  if (check.find_layer && (model.is_engine() || !check.saved_outputs.empty() ||
                           (check.against && check.against->is_engine())))
    reject(
        "--find-layer rebuilds both sides with more outputs, so both must be ONNX models; give "
        "those, with the engine's build options");
  if (check.save_inputs.empty()) return;
  runtime::FileUses files;
  files.reads(model);
  files.uses(options);
  if (check.against) files.reads(*check.against);
  files.uses(check.against_options);
  files.reads(check.saved_outputs, "--against");
  files.reads(check.data.source, "--data");
  files.writes(check.save_inputs, "--save-inputs", runtime::FileKind::tensors);
  files.check();
  data::check_tensor_file(check.save_inputs, 1, 1);
}

class Check {
 public:
  Check(const Model& model, const Options& options, const CheckOptions& check)
      : check_(check), reporter_(options.observer), subject_{model, options} {
    if (!check.saved_outputs.empty()) {
      expected_ = data::read_tensor_file(check.saved_outputs);
      found_.reference = check.saved_outputs.string();
    } else if (check.against) {
      reference_ = {*check.against, check.against_options,
                    prepare::name_for(runtime::data_of(*check.against).path)};
    } else {
      reference_ = operations::default_reference(model);
    }
  }

  Result run() {
    const Engine engine = load_subject();
    if (!check_.save_inputs.empty())
      data::write_tensor_file(check_.save_inputs, inputs_, data::TensorRole::inputs);
    arithmetic_ = operations::arithmetic_of(subject_.model, engine);
    Iterations actual = operations::run_all(engine, inputs_, reporter_);
    reference_ ? run_reference(*reference_, keys_of(actual.front())) : check_saved_outputs();
    set_limits();
    compare(actual);
    if (check_.find_layer && reference_ && !found_.passed) {
      const Precision& precision = prepare::data_of(engine).origin.precision;
      found_.first_wrong = operations::find_layer(
          {subject_, *reference_, inputs_, limits_,
           *std::ranges::find_if(found_.outputs, is_mismatch),
           precision.method == "builder" && contains(precision.requested, "fp16")},
          reporter_);
    }

    Result result = prepare::data_of(engine).origin;
    result.id = result.name;
    for (const auto& [name, tensor] : inputs_.front())
      result.inputs.push_back({name, tensor.dtype(), tensor.shape()});
    result.preprocessing = preprocessing_;
    result.check = found_;
    operations::add_messages(result, reporter_);
    return result;
  }

 private:
  Engine load_subject() {
    if (check_.data.source.empty()) {
      const auto prepared =
          prepare::prepare(subject_.model, subject_.options, {.runs_inputs = true}, reporter_);
      for (std::size_t index = 0; prepared.inputs && index < prepared.inputs->iterations(); ++index)
        inputs_.push_back(prepared.make_inputs(index));
      return prepared.engine;
    }
    const auto set =
        data::open_dataset(check_.data.source, data::Split::validation, "--data", reporter_);
    const std::size_t count =
        data::samples_to_read(*set, check_.data.samples, kUsualSamples, reporter_);
    const prepare::Fed fed =
        prepare::prepare_fed(*set, subject_.model, subject_.options, {}, reporter_);
    data::for_each_batch(*set, fed.feed, fed.prepared.make_inputs(), count, reporter_,
                         [&](const TensorMap& batch) { inputs_.push_back(batch); });
    preprocessing_ = fed.feed.preprocessing;
    if (subject_.options.recipe.calibration.data.empty()) subject_.options.images = {};
    return fed.prepared.engine;
  }

  void run_reference(const Side& reference, const Names& outputs) {
    const auto& onnx = runtime::data_of(reference.model).onnx;
    Names marked;
    if (onnx && !subject_.options.recipe.edits.mark_outputs.empty()) {
      for (const graph::Value& value : graph::list_values(*onnx)) {
        if (value.dtype && holds(outputs, value.name)) marked.push_back(value.name);
      }
    }
    const Engine engine = operations::load_for(
        marked.empty() ? reference : operations::exposing(reference, marked), inputs_, reporter_);
    expected_ = operations::run_all(engine, inputs_, reporter_);
    // What the model itself quantises, the reference does too, though not in the same steps.
    arithmetic_ = std::max(arithmetic_, operations::arithmetic_of(reference.model, engine));
    found_.reference = reference.label + " on " + prepare::data_of(engine).origin.backend.name;
  }

  void check_saved_outputs() const {
    if (expected_.size() != inputs_.size())
      reject("{} has {}, and the inputs have {}; give the inputs that it was made with",
             quote(found_.reference), plural(expected_.size(), "iteration"), inputs_.size());
    const InputOptions& given = subject_.options.inputs;
    if (given.files.empty() && given.tensors.empty() && check_.data.source.empty())
      reporter_.warn(
          "the inputs are generated, so the saved outputs can match only if `trtdyno run` made "
          "them with the same --seed; give the real ones with --input");
  }

  void set_limits() {
    const accuracy::Limits usual = accuracy::limits_for(arithmetic_);
    limits_ = {check_.max_relative_error.value_or(usual.max_relative_error),
               check_.min_cosine.value_or(usual.min_cosine)};
    found_.precision = to_string(arithmetic_);
    found_.max_relative_error = limits_.max_relative_error;
    found_.min_cosine = limits_.min_cosine;
    found_.iterations = inputs_.size();
  }

  void compare(const Iterations& actual) {
    const TensorMap& ours = actual.front();
    for (TensorMap& theirs : expected_) {
      if (ours.size() == 1 && theirs.size() == 1)
        theirs = {{ours.begin()->first, theirs.begin()->second}};
    }
    for (const std::string& name : keys_of(expected_.front())) {
      const bool excluded =
          !ours.contains(name) && !subject_.options.recipe.edits.exclude_outputs.empty();
      if (!excluded)
        std::ranges::move(accuracy::compare_tensor(name, actual, expected_, limits_),
                          std::back_inserter(found_.outputs));
    }
    for (const std::string& name : keys_of(ours)) {
      if (!expected_.front().contains(name))
        reporter_.warn(
            fmt::format("the output {} is not checked, since the reference has none of that name",
                        quote(name)));
    }
    if (found_.outputs.empty())
      reject("the model and its reference have no output in common; check --exclude-output");
    found_.passed = std::ranges::none_of(found_.outputs, is_mismatch);
  }

  const CheckOptions& check_;
  Reporter reporter_;
  Side subject_;
  std::optional<Side> reference_;
  Iterations inputs_;
  Iterations expected_;
  std::optional<Preprocessing> preprocessing_;
  accuracy::Arithmetic arithmetic_{};
  accuracy::Limits limits_;
  OutputCheck found_;
};

}  // namespace

Result check(const Model& model, const Options& options, const CheckOptions& check_options) {
  validate(model, options, check_options);
  return Check(model, options, check_options).run();
}

}  // namespace trtdyno
