#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/tensor_files.hpp"
#include "graph/values.hpp"
#include "operations/check_side.hpp"
#include "operations/find_layer.hpp"
#include "prepare/decoding.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/load.hpp"
#include "prepare/runners.hpp"
#include "prepare/samples.hpp"
#include "runtime/file_uses.hpp"
#include "tasks/task_options.hpp"
#include "tasks/verdict.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno {
namespace {

using operations::Side;

constexpr std::size_t kUsualSamples = 32;

void validate(const Model& model, const Options& options, const CheckOptions& check) {
  if (check.against && !check.saved_outputs.empty())
    reject("give a model or saved outputs to check against, not both");
  if (check.data.samples && check.data.source.empty())
    reject("--samples applies with --data; add that, or leave it out");
  if (options.labels != LabelOptions{} || !tasks::task_options_given(options.task).empty())
    reject("options for labels apply to `eval`; leave them out");
  if (!(check.max_relative_error.value_or(0) >= 0))
    reject("--max-error: expected a share that is not negative");
  if (!(std::abs(check.min_cosine.value_or(0)) <= 1)) reject("--min-cosine: expected -1 to 1");
  if (check.find_layer && (model.is_engine() || !check.saved_outputs.empty() ||
                           (check.against && check.against->is_engine())))
    reject(
        "--find-layer rebuilds both sides with more outputs, so both must be ONNX models; give "
        "those, with the engine's build options");
  for (const auto* tolerances : {&check.absolute_tolerances, &check.relative_tolerances}) {
    if (!std::ranges::all_of(*tolerances, [](const auto& entry) { return entry.second >= 0; }))
      reject("--atol and --rtol: expected numbers that are not negative");
  }
  if (options.recipe.timing_only)
    reject("--timing-only makes a model whose outputs are meaningless; leave it out");
  runtime::require_real_ranges(runtime::data_of(model));
  if (check.against) runtime::require_real_ranges(runtime::data_of(*check.against));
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

/// With no inputs of its own, a check takes a conversion's, and so gives the same verdict.
DataOptions data_for(const Options& options, const CheckOptions& check) {
  const InputOptions& inputs = options.inputs;
  const CalibrationOptions& calibration = options.recipe.calibration;
  const bool has_own = !inputs.files.empty() || !inputs.tensors.empty() || !inputs.runs.empty() ||
                       !inputs.shapes.empty() || !inputs.dims.empty() ||
                       !options.recipe.builder.profiles.empty() || !check.saved_outputs.empty();
  if (!check.data.source.empty()) return check.data;
  return has_own ? DataOptions{} : DataOptions{calibration.data, calibration.samples};
}

std::map<std::string, tasks::Tolerance> tolerances_for(const CheckOptions& check,
                                                       const Names& outputs) {
  std::map<std::string, tasks::Tolerance> all;
  for (const auto& [name, value] :
       expand_keys("--atol", "output", check.absolute_tolerances, outputs))
    all[name].absolute = value;
  for (const auto& [name, value] :
       expand_keys("--rtol", "output", check.relative_tolerances, outputs))
    all[name].relative = value;
  return all;
}

class Check {
 public:
  Check(const Model& model, const Options& options, const CheckOptions& check)
      : check_(check), reporter_(options.observer), subject_{model, options} {
    if (!check.saved_outputs.empty()) {
      expected_ = data::read_tensor_file(check.saved_outputs);
      grounds_.reference = check.saved_outputs.string();
    } else if (check.against) {
      reference_ = {*check.against, check.against_options,
                    prepare::name_for(runtime::data_of(*check.against).path)};
    } else {
      reference_ = operations::default_reference(model);
    }
    if (const auto& onnx = runtime::data_of(model).onnx;
        onnx && options.recipe.edits.mark_outputs.empty())
      tolerances_for(check, names_of(onnx->signature.outputs));
  }

  Result run() {
    const Engine engine = load_subject();
    if (!check_.save_inputs.empty()) save_inputs();
    grounds_.arithmetic = prepare::arithmetic_of(subject_.model, engine);
    outputs_ = names_of(engine.outputs());
    const tasks::ComparisonHints hints = find_hints();
    const tasks::Expected expected = reference_ ? open_reference(*reference_) : saved_outputs();
    const tasks::Limits limits =
        check_.max_relative_error || check_.min_cosine
            ? tasks::element_limits(grounds_.arithmetic, check_.max_relative_error,
                                    check_.min_cosine)
            : tasks::limits_for(grounds_.arithmetic);
    tasks::OutputError error(
        [&](std::size_t place, const data::Batch& batch) {
          return with_our_names(expected(place, batch));
        },
        hints);
    operations::run_all(engine, inputs_, error, reporter_);
    OutputCheck found = tasks::judge(error, limits, grounds_);
    if (check_.find_layer && reference_ && tasks::is_mismatch(found)) {
      const Difference& wrong = tasks::deciding_output(found);
      found.first_wrong = operations::find_layer({subject_,
                                                  *reference_,
                                                  {inputs_.at(error.batch_of(wrong))},
                                                  limits,
                                                  wrong,
                                                  engine,
                                                  calibrator_},
                                                 reporter_);
    }
    Result result = prepare::data_of(engine).origin;
    result.id = result.name;
    for (const auto& [name, tensor] : inputs_.front().inputs)
      result.inputs.push_back({name, tensor.dtype(), tensor.shape()});
    if (preprocessing_) result.preprocessing = preprocessing_;
    result.precision.check.reset();
    result.check = std::move(found);
    reporter_.add_to(result);
    return result;
  }

 private:
  Engine load_subject() {
    const bool decodes = subject_.options.inputs.generate.has_value();
    if (decodes) fill_caches();
    const DataOptions data = decodes ? DataOptions{} : data_for(subject_.options, check_);
    const prepare::Prepared prepared = data.source.empty() ? load_for_inputs() : load_for_set(data);
    if (prepared.inputs) grounds_.generated = prepared.inputs->generated();
    calibrator_ = prepared.calibrator;
    return prepared.engine;
  }

  /// An engine's come from its reference.
  void fill_caches() {
    Options& options = subject_.options;
    options.inputs.data = check_.data;
    options = prepare::with_decoder_steps(
        subject_.model.is_engine() && reference_ ? reference_->model : subject_.model, options,
        reporter_);
  }

  prepare::Prepared load_for_inputs() {
    subject_.intent.runs_inputs = true;
    prepare::Prepared prepared =
        prepare::prepare(subject_.model, subject_.options, subject_.intent, reporter_);
    if (prepared.inputs)
      inputs_ = data::read_all(
          prepare::batches_of(*prepared.inputs, prepare::data_of(prepared.engine).signature.inputs,
                              SIZE_MAX, reporter_));
    return prepared;
  }

  prepare::Prepared load_for_set(const DataOptions& data) {
    const bool own = !check_.data.source.empty();
    std::size_t count = 0;
    const auto open = [&](const std::vector<Port>& inputs) -> const data::Dataset& {
      set_ = data::open_dataset(data.source, own ? data::Split::validation : data::Split::training,
                                own ? "--data" : "--calib", inputs, reporter_);
      count = data::samples_to_read(
          *set_, data.samples, own ? kUsualSamples : prepare::calibration_samples({}), reporter_);
      return *set_;
    };
    const prepare::Fed fed = prepare::prepare_fed(open, subject_.model, subject_.options, {},
                                                  subject_.intent, reporter_);
    inputs_ = data::read_all(data::batches_of(*set_, {fed.layout()}, set_->spread(count),
                                              data::ShortBatch::leave_out, reporter_));
    preprocessing_ = fed.feeding.feed.preprocessing;
    subject_.options = fed.feeding.options;
    subject_.intent.blank_inputs = fed.feeding.blank_inputs();
    return fed.prepared;
  }

  tasks::ComparisonHints find_hints() {
    tasks::ComparisonHints hints;
    for (const Model* model :
         {&subject_.model, reference_ ? &reference_->model : &subject_.model}) {
      const graph::OnnxModel* const onnx = runtime::data_of(*model).onnx_or_null();
      if (onnx == nullptr) continue;
      hints.selected.merge(graph::selecting_sources(onnx->graph->proto()));
      grounds_.random.merge(graph::random_sources(onnx->graph->proto()));
    }
    hints.tolerances = tolerances_for(check_, outputs_);
    if (set_) hints.name_of = std::bind_front(&data::Dataset::name_of, set_.get());
    return hints;
  }

  void save_inputs() const {
    std::vector<TensorMap> iterations;
    for (const data::Batch& batch : inputs_) iterations.push_back(batch.inputs);
    data::write_tensor_file(check_.save_inputs, iterations, data::TensorRole::inputs);
  }

  tasks::Expected open_reference(Side& reference) {
    reference = operations::fitted_to(reference, inputs_);
    const auto& onnx = runtime::data_of(reference.model).onnx;
    Names marked;
    if (onnx && !subject_.options.recipe.edits.mark_outputs.empty()) {
      for (const graph::Value& value : graph::list_values(*onnx->graph)) {
        if (value.dtype && holds(outputs_, value.name)) marked.push_back(value.name);
      }
    }
    const Engine engine = operations::load(
        marked.empty() ? reference : operations::exposing(reference, marked), reporter_);
    operations::require_inputs(engine, inputs_.front());
    // What the model itself quantises, the reference does too, though not in the same steps.
    grounds_.arithmetic =
        std::max(grounds_.arithmetic, prepare::arithmetic_of(reference.model, engine));
    grounds_.reference = reference.label + " on " + prepare::data_of(engine).origin.backend.name;
    return [runner = prepare::runner_for(engine)](std::size_t /*place*/, const data::Batch& batch) {
      tasks::Recorder recorded;
      runner({&batch, 1}, recorded);
      return std::move(recorded.outputs.front());
    };
  }

  tasks::Expected saved_outputs() const {
    if (expected_.size() != inputs_.size())
      reject("{} has {}, and the inputs have {}; give the inputs that it was made with",
             quote(grounds_.reference), plural(expected_.size(), "iteration"), inputs_.size());
    if (!grounds_.generated.empty())
      reporter_.warn("generated-inputs-for-saved-outputs",
                     "the inputs are generated, so the saved outputs can match only if `trtdyno "
                     "run` made them with the same --seed; give the real ones with --input");
    return tasks::expected_in(expected_);
  }

  TensorMap with_our_names(TensorMap theirs) const {
    if (outputs_.size() == 1 && theirs.size() == 1)
      theirs = {{outputs_.front(), theirs.begin()->second}};
    if (!subject_.options.recipe.edits.exclude_outputs.empty())
      std::erase_if(theirs, [&](const auto& entry) { return !holds(outputs_, entry.first); });
    for (const std::string& name : outputs_) {
      if (!theirs.contains(name))
        reporter_.warn("output-unchecked",
                       "the output {0} is not checked, since the reference has none of that name",
                       quote(name), fmt::arg("output", name));
    }
    if (theirs.empty())
      reject("the model and its reference have no output in common; check --exclude-output");
    return theirs;
  }

  const CheckOptions& check_;
  Reporter reporter_;
  Side subject_;
  std::optional<Side> reference_;
  operations::Batches inputs_;
  std::vector<TensorMap> expected_;
  std::optional<Preprocessing> preprocessing_;
  std::unique_ptr<data::Dataset> set_;
  std::shared_ptr<prepare::Calibrator> calibrator_;
  Names outputs_;
  tasks::Grounds grounds_;
};

}  // namespace

Result check(const Model& model, const Options& options, const CheckOptions& check_options) {
  validate(model, options, check_options);
  const Reporter reporter(options.observer);
  CheckOptions freed = check_options;
  if (freed.against) freed.against = prepare::with_batch_freed(*freed.against, options, reporter);
  return Check(prepare::with_batch_freed(model, options, reporter), options, freed).run();
}

}  // namespace trtdyno
