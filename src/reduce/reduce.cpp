#include "reduce/reduce.hpp"

#include "core/fail.hpp"
#include "core/scratch_folder.hpp"
#include "data/tensor_files.hpp"
#include "graph/values.hpp"
#include "precision/formats.hpp"
#include "prepare/checks.hpp"
#include "reduce/likeness.hpp"
#include "reduce/search.hpp"
#include "runtime/model_data.hpp"
#include "tasks/verdict.hpp"

namespace trtdyno::reduce {
namespace {

class Reducer {
 public:
  Reducer(const Model& model, const worker::Parameters& parameters, worker::Executor& worker)
      : parameters_(parameters),
        worker_(worker),
        reporter_(parameters.options.observer),
        maker_(model, parameters.options, reporter_),
        found_{{model, parameters.options}} {}

  Reduced run() {
    found_.nodes_before = maker_.nodes().size();
    if (!checks()) require_working_builder();
    const std::string first = maker_.nodes().empty() ? "" : failure_of(maker_.nodes());
    if (first.empty())
      reject("with these options, the model {}, so there is nothing to reduce{}",
             checks() ? "is no mismatch" : "builds",
             checks() ? "" : "; for wrong outputs, add --check");
    Names names = runtime::onnx_of(found_.smallest.model).node_names;
    for (const graph::Value& value : graph::list_values(maker_.graph()))
      names.push_back(value.name);
    const FailureWords words(first, names);
    const auto fails = [&](const NodePlaces& nodes) {
      const std::string failure = failure_of(nodes);
      return !failure.empty() && (checks() || words.is_like(failure));
    };
    const NodePlaces nodes = shrink(maker_.nodes(), fails, [&](const NodePlaces& some) {
      return graph::ancestors_of(maker_.graph(), some,
                                 graph::outputs_of(maker_.graph(), some.back()));
    });
    found_.smallest = maker_.make(nodes);
    found_.failure = failures_.at(nodes);
    found_.nodes = nodes.size();
    return found_;
  }

 private:
  bool checks() const { return parameters_.operation == worker::Operation::check; }

  /// A backend that cannot start, or an option that it refuses, is no fault of the model's.
  void require_working_builder() {
    worker::Parameters parameters{worker::Operation::build, {parameters_.options.backend}};
    parameters.options.recipe = {.parse = parameters_.options.recipe.parse,
                                 .builder = parameters_.options.recipe.builder};
    parameters.options.recipe.builder.profiles.clear();
    parameters.options.cache.engines = false;
    ++found_.builds;
    worker_.execute({parameters, {runtime::model_of(graph::trivial_graph())}});
  }

  std::string attempt(const Case& one) {
    worker::Parameters parameters = parameters_;
    parameters.options = one.options;
    parameters.options.observer = reporter_.quiet().observer();
    parameters.options.cache.engines = false;
    parameters.options.images = {};
    parameters.options.text = {};
    // Its own inputs are all that a part of the model can be calibrated on.
    if (CalibrationOptions& calibration = parameters.options.recipe.calibration;
        !calibration.data.empty()) {
      calibration = {.data = scratch_.path() / "inputs.npz",
                     .method = calibration.method,
                     .percentile = calibration.percentile};
      data::write_tensor_file(calibration.data,
                              {std::exchange(parameters.options.inputs.tensors, {})},
                              data::TensorRole::inputs);
    }
    ++found_.builds;
    const Result result = worker_.execute({parameters, {one.model}}).report.results.at(0);
    if (!checks()) return result.error;
    return result.check && tasks::is_mismatch(*result.check) ? result.check->summary : "";
  }

  /// Empty if they pass, or cannot stand alone.
  std::string failure_of(const NodePlaces& nodes) {
    reporter_.throw_if_cancelled();
    reporter_.progress({"reducing", fmt::format("build {}, of {}", found_.builds + 1,
                                                plural(nodes.size(), "node"))});
    const bool is_whole = failures_.empty();
    bool was_made = false;
    std::string& failure = failures_[nodes];
    try {
      const Case one = maker_.make(nodes);
      was_made = true;
      failure = attempt(one);
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      if (is_whole && (checks() || !was_made)) throw;
      if (was_made && !checks()) failure = error.what();
    }
    return failure;
  }

  const worker::Parameters& parameters_;
  worker::Executor& worker_;
  Reporter reporter_;
  CaseMaker maker_;
  ScratchFolder scratch_;
  Reduced found_;
  std::map<NodePlaces, std::string> failures_;
};

}  // namespace

Reduced reduce(const Model& model, const worker::Parameters& parameters, worker::Executor& worker) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx) reject("{} is an engine; give the ONNX model", data.label());
  if (parameters.options.recipe.precision == "best")
    reject("--precision best tries several; name the one that fails");
  prepare::check_rewrite(parameters.options.recipe);
  precision::parse_formats(parameters.options.recipe.precision);
  return Reducer(model, parameters, worker).run();
}

}  // namespace trtdyno::reduce
