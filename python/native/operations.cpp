#include "api.hpp"
#include "core/atomic_file.hpp"
#include "operations/batch_evaluation.hpp"
#include "remote.hpp"
#include "report/accuracy_text.hpp"
#include "report/html/page.hpp"
#include "report/precision_text.hpp"
#include "runtime/file_uses.hpp"
#include "trtdyno/build.hpp"
#include "trtdyno/convert.hpp"
#include "trtdyno/tune.hpp"
#include "user_code.hpp"
#include "worker/benchmarker.hpp"
#include "worker_options.hpp"

namespace trtdyno::python {
namespace {

using cli::Settings;
using Tasks = std::vector<std::pair<Model, Settings>>;

/// Runs `work` without the GIL. Gives the document, the report's text and each result's.
template <class Work>
nb::tuple outcome_of(const Work& work) {
  Report report;
  std::string json;
  const Observer observer = python_observer();
  {
    const LongCall call;
    report = work();
    report::warn_of_results(report.results, Reporter(observer));
    json = trtdyno::to_json(report);
  }
  nb::list texts;
  for (const Result& result : report.results) texts.append(to_text(trtdyno::to_text(result)));
  return nb::make_tuple(json, to_text(trtdyno::to_text(report)), texts);
}

std::vector<Job> jobs_of(const Tasks& tasks) {
  std::vector<Job> jobs;
  for (const auto& [model, settings] : tasks)
    jobs.push_back({model, settings.options, settings.measure, settings.name});
  return jobs;
}

template <class Evaluate>
Report with_predictions_saved(const Tasks& tasks, const Settings& settings, const Evaluate& run) {
  if (settings.predictions.empty()) return run();
  runtime::FileUses files;
  files.writes(settings.predictions, "predictions", runtime::FileKind::text);
  for (const auto& [model, own] : tasks) {
    files.reads(model);
    files.uses(own.options);
  }
  files.reads(settings.data.source, "data");
  files.reads(settings.baseline, "baseline");
  files.check();
  Report report = run();
  write_atomically(settings.predictions, report::predictions_of(report));
  return report;
}

Report tagged(Report report, const Settings& settings) {
  for (Result& result : report.results) result.tag = settings.tag;
  return report;
}

Report named(Result result, const Settings& settings) {
  if (!settings.name.empty()) result.id = result.name = settings.name;
  return tagged({{std::move(result)}}, settings);
}

nb::tuple check_model(const Model& model, const Settings& settings,
                      const std::optional<std::pair<Model, Settings>>& against, nb::handle saved) {
  CheckOptions options = settings.check;
  options.data = settings.data;
  if (!saved.is_none()) options.saved_outputs = to_path(saved);
  if (against) {
    options.against = against->first;
    options.against_options = against->second.options;
  }
  return outcome_of([&] { return named(check(model, settings.options, options), settings); });
}

nb::tuple convert_model(const Model& model, const Settings& settings) {
  std::optional<Model> converted;
  const nb::tuple outcome = outcome_of([&] {
    auto [made, result] = convert(model, settings.options);
    converted = made;
    return named(std::move(result), settings);
  });
  return nb::make_tuple(converted, outcome);
}

nb::tuple tune_model(const Model& model, const Settings& settings, nb::handle metric) {
  TuneOptions options = settings.tune;
  options.data = settings.data;
  options.metric = metric_of(metric);
  return outcome_of([&] {
    options.workers = cli::workers_of(settings);
    return tune(model, settings.folder, settings.options, options);
  });
}

void define_benchmarker(nb::module_& module) {
  using detail::BenchmarkerData;
  nb::class_<runtime::Capabilities>(module, "Capabilities")
      .def_ro("builds_plans", &runtime::Capabilities::builds_plans)
      .def_ro("has_strong_typing", &runtime::Capabilities::has_strong_typing);
  nb::class_<BenchmarkerData>(module, "Benchmarker")
      .def("__init__",
           [](BenchmarkerData* self, const Settings& settings) {
             const std::vector<WorkerOptions> workers = cli::workers_of(settings);
             new (self)
                 BenchmarkerData(workers.empty() ? std::nullopt : std::optional(workers.front()));
           })
      .def("capabilities",
           [](BenchmarkerData& self, const Settings& settings) {
             const LongCall call;
             return self.capabilities(settings.options);
           })
      .def("bench", [](BenchmarkerData& self, const Model& model, const Settings& settings) {
        return outcome_of([&] {
          return named(self.bench(model, settings.options, settings.measure, settings.log),
                       settings);
        });
      });
}

void define_batch_evaluation(nb::module_& module) {
  using operations::BatchEvaluation;
  nb::class_<BatchEvaluation>(module, "BatchEvaluation")
      .def("__init__",
           [](BatchEvaluation* self, const Tasks& tasks, const Settings& shared) {
             new (self) BatchEvaluation(jobs_of(tasks), shared.evaluation());
           })
      .def("add",
           [](BatchEvaluation& self, const nb::dict& inputs, nb::handle labels) {
             const TensorMap tensors = to_tensors(inputs);
             const Tensor indices = to_tensor(labels);
             const LongCall call;
             self.add(tensors, indices);
           })
      .def("finish",
           [](BatchEvaluation& self) { return outcome_of([&] { return self.finish(); }); });
}

}  // namespace

void define_operations(nb::module_& module) {
  module.def("bench", [](const Model& model, const Settings& settings) {
    return outcome_of(
        [&] { return named(bench(model, settings.options, settings.measure), settings); });
  });
  module.def("compare", [](const Tasks& tasks, const Settings& shared) {
    return outcome_of([&] {
      return tagged(compare(jobs_of(tasks), shared.compare, shared.options.observer), shared);
    });
  });
  module.def(
      "evaluate",
      [](const Tasks& tasks, const Settings& shared, nb::handle metric) {
        EvaluateOptions options = shared.evaluation();
        options.metric = metric_of(metric);
        return outcome_of([&] {
          return with_predictions_saved(tasks, shared, [&] {
            return tagged(evaluate(jobs_of(tasks), options, shared.options.observer), shared);
          });
        });
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("evaluate_predictions", [](const nb::list& paths, const Settings& settings) {
    std::vector<fs::path> files;
    for (const nb::handle path : paths) files.push_back(to_path(path));
    return outcome_of(
        [&] { return evaluate_predictions(files, settings.options, settings.evaluation()); });
  });
  module.def(
      "set_decoder",
      [](Settings& settings, nb::handle function) {
        settings.options.task.decoder = decoder_of(function);
      },
      nb::keep_alive<1, 2>());
  module.def("build", [](const Model& model, const Settings& settings) {
    const LongCall call;
    return build(model, settings.options);
  });
  module.def("check", check_model, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("convert", convert_model);
  module.def("tune", tune_model, nb::arg(), nb::arg(), nb::arg().none());
  module.def("to_html", [](const std::string& document) {
    report::Collection all;
    all.add(parse_json(document));
    return to_text(report::to_html(all));
  });
  define_benchmarker(module);
  define_batch_evaluation(module);
}

}  // namespace trtdyno::python
