#include "core/fail.hpp"
#include "data/tensor_files.hpp"
#include "graph/values.hpp"
#include "operations/check_side.hpp"
#include "operations/find_layer.hpp"
#include "prepare/feeding.hpp"
#include "prepare/samples.hpp"
#include "runtime/file_uses.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

using operations::Side;
using tasks::is_mismatch;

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
    if (!check_.save_inputs.empty()) save_inputs();
    arithmetic_ = operations::arithmetic_of(subject_.model, engine);
    const Names outputs = names_of(engine.outputs());
    reference_ ? run_reference(*reference_, outputs) : check_saved_outputs();
    match_names(outputs);
    set_limits();
    tasks::OutputError error(expected_);
    operations::run_all(engine, inputs_, error, reporter_);
    found_.outputs = error.differences(limits_);
    found_.passed = std::ranges::none_of(found_.outputs, is_mismatch);
    if (check_.find_layer && reference_ && !found_.passed) {
      const Precision& precision = prepare::data_of(engine).origin.precision;
      found_.first_wrong = operations::find_layer(
          {subject_, *reference_, inputs_, limits_,
           *std::ranges::find_if(found_.outputs, is_mismatch),
           precision.method == "builder" && holds(split(precision.requested, "+"), "fp16")},
          reporter_);
    }

    Result result = prepare::data_of(engine).origin;
    result.id = result.name;
    for (const auto& [name, tensor] : inputs_.front().inputs)
      result.inputs.push_back({name, tensor.dtype(), tensor.shape()});
    result.preprocessing = preprocessing_;
    result.check = found_;
    reporter_.add_to(result);
    return result;
  }

 private:
  Engine load_subject() {
    if (check_.data.source.empty()) {
      subject_.intent.runs_inputs = true;
      const auto prepared =
          prepare::prepare(subject_.model, subject_.options, subject_.intent, reporter_);
      if (prepared.inputs)
        inputs_ = data::read_all(prepare::batches_of(
            *prepared.inputs, prepare::data_of(prepared.engine).signature.inputs, SIZE_MAX,
            reporter_));
      return prepared.engine;
    }
    const auto set =
        data::open_dataset(check_.data.source, data::Split::validation, "--data", reporter_);
    const std::size_t count =
        data::samples_to_read(*set, check_.data.samples, kUsualSamples, reporter_);
    const prepare::Fed fed =
        prepare::prepare_fed(*set, subject_.model, subject_.options, {}, reporter_);
    inputs_ = data::read_all(data::batches_of(*set, {fed.layout()}, set->spread(count),
                                              data::ShortBatch::leave_out, reporter_));
    preprocessing_ = fed.feeding.feed.preprocessing;
    subject_.options = fed.feeding.options;
    subject_.intent.blank_inputs = fed.feeding.blank_inputs();
    return fed.prepared.engine;
  }

  void save_inputs() const {
    std::vector<TensorMap> iterations;
    for (const data::Batch& batch : inputs_) iterations.push_back(batch.inputs);
    data::write_tensor_file(check_.save_inputs, iterations, data::TensorRole::inputs);
  }

  void run_reference(Side& reference, const Names& outputs) {
    reference = operations::fitted_to(reference, inputs_);
    const auto& onnx = runtime::data_of(reference.model).onnx;
    Names marked;
    if (onnx && !subject_.options.recipe.edits.mark_outputs.empty()) {
      for (const graph::Value& value : graph::list_values(*onnx->graph)) {
        if (value.dtype && holds(outputs, value.name)) marked.push_back(value.name);
      }
    }
    const Engine engine = operations::load(
        marked.empty() ? reference : operations::exposing(reference, marked), reporter_);
    tasks::Recorder recorded;
    operations::run_all(engine, inputs_, recorded, reporter_);
    expected_ = std::move(recorded.outputs);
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
          "generated-inputs-for-saved-outputs",
          "the inputs are generated, so the saved outputs can match only if `trtdyno run` made "
          "them with the same --seed; give the real ones with --input");
  }

  void set_limits() {
    const tasks::Limits usual = tasks::limits_for(arithmetic_);
    limits_ = {check_.max_relative_error.value_or(usual.max_relative_error),
               check_.min_cosine.value_or(usual.min_cosine)};
    found_.precision = to_string(arithmetic_);
    found_.max_relative_error = limits_.max_relative_error;
    found_.min_cosine = limits_.min_cosine;
    found_.iterations = inputs_.size();
  }

  void match_names(const Names& ours) {
    const bool excludes = !subject_.options.recipe.edits.exclude_outputs.empty();
    for (TensorMap& theirs : expected_) {
      if (ours.size() == 1 && theirs.size() == 1) theirs = {{ours.front(), theirs.begin()->second}};
      std::erase_if(theirs,
                    [&](const auto& entry) { return excludes && !holds(ours, entry.first); });
    }
    for (const std::string& name : ours) {
      if (!expected_.front().contains(name))
        reporter_.warn("output-unchecked",
                       "the output {0} is not checked, since the reference has none of that name",
                       quote(name), fmt::arg("output", name));
    }
    if (expected_.front().empty())
      reject("the model and its reference have no output in common; check --exclude-output");
  }

  const CheckOptions& check_;
  Reporter reporter_;
  Side subject_;
  std::optional<Side> reference_;
  operations::Batches inputs_;
  std::vector<TensorMap> expected_;
  std::optional<Preprocessing> preprocessing_;
  precision::Arithmetic arithmetic_{};
  tasks::Limits limits_;
  OutputCheck found_;
};

}  // namespace

Result check(const Model& model, const Options& options, const CheckOptions& check_options) {
  validate(model, options, check_options);
  return Check(model, options, check_options).run();
}

}  // namespace trtdyno
