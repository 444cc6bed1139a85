#include "trtdyno/tune.hpp"

#include "core/atomic_file.hpp"
#include "core/file_lock.hpp"
#include "core/names.hpp"
#include "core/text_file.hpp"
#include "operations/find_preprocessing.hpp"
#include "prepare/aim.hpp"
#include "prepare/checks.hpp"
#include "prepare/feeding.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/outcome.hpp"
#include "report/html/page.hpp"
#include "report/overview.hpp"
#include "tasks/output_error.hpp"
#include "tune/confirm.hpp"
#include "tune/journal.hpp"
#include "tune/output_files.hpp"
#include "tune/scheduler.hpp"
#include "tune/simplified.hpp"
#include "tune/trials.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;
using namespace tuning;

constexpr const char* kSimplified = "rewrite";
constexpr const char* kJournal = "journal.json";
constexpr std::array kOutputs{"best.onnx", "best.engine", "tune.json", "front.csv", "report.html"};
constexpr Nanos kEnergyMeasurement = 4s;
constexpr double kShareForSensitivities = 0.15;

void check_budget(const TuneOptions& tune) {
  const std::array given{tune.max_drop.has_value(), tune.max_relative_error.has_value(),
                         tune.min_speedup.has_value()};
  if (std::ranges::count(given, true) != 1 || (tune.metric && tune.max_relative_error))
    reject(
        "give one budget: --max-drop in points of the task's metric or, for data with no labels, "
        "--max-error; or else give --min-speedup");
  if (!(tune.min_speedup.value_or(2) > 1 && std::isfinite(tune.min_speedup.value_or(2))))
    reject("--min-speedup: expected a number above 1, such as 1.3");
  if (!(tune.max_drop.value_or(0) >= 0 && tune.max_relative_error.value_or(0) >= 0))
    reject("the budget cannot be negative");
  require_choice("--objective", tune.objective, {"latency", "throughput", "energy"});
  if (!(tune.time_budget > 0s && tune.time_budget < 8760h))
    reject("--time-budget: expected a time above zero and under a year");
}

void check_model(const Model& model, const Options& options) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (!data.onnx || precision::arithmetic_in(*data.onnx) != precision::Arithmetic::fp32)
    reject("tuning starts from FP32, and {} is {}; give the ONNX model in FP32", data.label(),
           data.onnx ? "in a lower precision" : "an engine");
  Recipe chosen = options.recipe;
  prepare::check_rewrite(chosen);
  chosen.rewrite.clear();
  chosen.parse = {};
  chosen.builder = {.on_config = chosen.builder.on_config};
  chosen.calibration = {.cache = chosen.calibration.cache};
  if (const runtime::OptionValues given = runtime::options_of(chosen); !given.empty())
    reject("tuning chooses the types, and keeps its own ranges, so {} cannot apply; leave that out",
           runtime::spell_options(given));
  prepare::check_calibration(options.recipe.calibration);
}

void check_files(const fs::path& folder, const Model& model, const Options& options,
                 const TuneOptions& tune) {
  runtime::FileUses files;
  files.reads(model);
  files.uses(options);
  files.reads(tune.data.source, "--data");
  reserve_output_files(folder, files);
  files.check();
}

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) reject("cannot make the folder {}: {}", quote(folder.string()), error.message());
  require_writable(folder / kJournal);
  for (const char* name : kOutputs) {
    if (path_exists(folder / name) && !path_exists(folder / kJournal))
      reject("tuning would replace {}; name another folder with -o",
             quote((folder / name).string()));
  }
}

class Tuner {
 public:
  Tuner(const Model& model, fs::path folder, const Options& options, const TuneOptions& tune)
      : model_(model),
        folder_(std::move(folder)),
        options_(options),
        tune_(tune),
        reporter_(options.observer),
        lock_(folder_ / "journal.lock", reporter_),
        data_(model, options, tune, reporter_),
        workers_(options, data_.inputs(), data_.shape_ranges(), tune, reporter_),
        aim_(choose_aim()),
        maker_(model, for_conversion(), workers_.features(), aim_, data_.calibration_places(),
               reporter_),
        journal_(open_journal(folder_ / kJournal, conditions())),
        search_(maker_.space(), data_.budget(), options.inputs.seed, tune.min_speedup) {
    start_ -= to_nanos(Seconds(journal_.spent_s));
    earlier_builds_ = journal_.builds;
  }

  Report run() {
    if (!workers_.features().capabilities.builds_plans) refuse_builder_options();
    maker_.plan(folder_, !journal_.attempts.empty());
    maker_.measure_sensitivities(data_, kShareForSensitivities * tune_.time_budget);
    check_fits(journal_, maker_.space());
    // A worker may have been killed, or short of memory, so a failed trial gets one more try.
    std::vector<Attempt> failed;
    for (const Attempt& attempt : journal_.attempts)
      attempt.trial.error.empty() || attempt.retried ? search_.record(attempt)
                                                     : failed.push_back(attempt);
    if (const std::size_t count = journal_.attempts.size(); count > 0)
      reporter_.note("resuming", "resuming after {0}", plural(count, "trial"),
                     fmt::arg("trials", count));
    Trials trials(maker_, data_, workers_);
    search(trials, failed);
    Confirmed confirmed = confirm(finalists(), trials, maker_, data_, workers_, reporter_);
    complete(confirmed);
    save(confirmed);
    return confirmed.report;
  }

 private:
  Options for_conversion() const {
    Options own = options_;
    own.inputs = data_.inputs();
    own.images = data_.images();
    return prepare::without_data_options(own);
  }

  /// A search that resumes keeps the graph that it began with.
  rewrite::Aim choose_aim() {
    rewrite::Aim aim = prepare::aim_for(options_, workers_.features().capabilities);
    for (const auto& [name, shape] : data_.inputs().shapes)
      aim.shapes[name] = {shape, shape, shape};
    const Signature& signature = runtime::onnx_of(model_).signature;
    std::vector<Profile> profiles = options_.recipe.builder.profiles;
    profiles.insert(profiles.end(), {aim.shapes, data_.shape_ranges()});
    aim.shapes = prepare::enclosing_shapes(signature, profiles);
    if (!options_.recipe.rewrite.empty()) return aim;
    const fs::path path = folder_ / kJournal;
    aim.simplifies = path_exists(path)
                         ? decode_journal(read_text_bytes(path).text(), quote(path.string()))
                               .conditions.contains(kSimplified)
                         : simplifying_pays(model_, for_conversion(), aim, workers_, reporter_);
    return aim;
  }

  void refuse_builder_options() const {
    const auto given =
        runtime::options_of({.parse = options_.recipe.parse, .builder = options_.recipe.builder});
    if (!given.empty())
      reject("{} cannot honour {}; leave that out, or use --backend tensorrt",
             workers_.backend().name, runtime::spell_options(given));
  }

  std::map<std::string, std::string> conditions() const {
    Recipe recipe = options_.recipe;
    recipe.calibration.data.clear();
    const BackendIdentity& backend = workers_.backend();
    Names shapes;
    for (const auto& [name, shape] : data_.inputs().shapes)
      shapes.push_back(name + ":" + format_shape(shape));
    std::map<std::string, std::string> all{
        {"model", runtime::data_of(model_).identity().hash},
        {"data or their preprocessing", data_.hash()},
        {"calibration data",
         options_.recipe.calibration.data.empty() ? "" : maker_.calibration_hash()},
        {"backend",
         fmt::format("{} {} {}", backend.name, backend.version, backend.threads.value_or(0))},
        {"GPU or CPU",
         fmt::format("{} {}", backend.device, options_.backend.dla_core.value_or(-1))},
        {"shapes", join(shapes)},
        {"build options", runtime::spell_options(runtime::options_of(recipe))},
        {"budget or the objective",
         fmt::format("{} {} {}", data_.metric_name(), data_.budget(), tune_.objective)}};
    if (aim_.simplifies) all[kSimplified] = "all";
    if (tune_.min_speedup) all["--min-speedup"] = fmt::to_string(*tune_.min_speedup);
    return all;
  }

  void search(Trials& trials, const std::vector<Attempt>& failed) {
    const Space& space = maker_.space();
    const auto confirmed = static_cast<double>(space.plain_names().size() + kMostTunedFinalists);
    const bool caches_timings = workers_.features().capabilities.uses_timing_cache;
    // A trial's time is in part its build's, in part its samples' and, with several lanes, in part
    // waiting.
    const double unbuilt = (caches_timings ? 0.25 : 1) * (workers_.lanes() > 1 ? 0.5 : 1);
    const double held_out =
        static_cast<double>(data_.held_out().samples) / static_cast<double>(data_.search().samples);
    const SearchLimits limits{
        start_ + to_nanos(tune_.time_budget),
        confirmed * unbuilt * (1 + held_out / 4),
        workers_.features().has_power_sensor ? to_nanos(confirmed * kEnergyMeasurement) : Nanos{},
        tune_.max_trials.value_or(SearchLimits{}.max_trials),
        workers_.lanes(),
        caches_timings};
    reporter_.progress({"searching", "the plain variants"});
    run_trials(
        space, search_, std::bind_front(&Trials::run, &trials), limits, reporter_,
        [&] {
          journal_ = {journal_.conditions, ms_since(start_) / 1000,
                      earlier_builds_ + workers_.builds(), search_.attempts()};
          write_atomically(folder_ / kJournal, encode(journal_));
          forget_the_beaten(trials);
        },
        failed);
  }

  std::vector<Attempt> finalists() const {
    std::vector<Attempt> chosen;
    for (const std::string& name : maker_.space().plain_names()) {
      std::ranges::copy_if(search_.attempts(), std::back_inserter(chosen),
                           [&](const Attempt& attempt) {
                             return attempt.trial.name == name && attempt.trial.error.empty();
                           });
    }
    std::ranges::copy(search_.finalists(), std::back_inserter(chosen));
    return chosen;
  }

  void forget_the_beaten(Trials& trials) const {
    const std::vector<Attempt> kept = finalists();
    for (const Attempt& attempt : search_.attempts()) {
      if (std::ranges::count(kept, attempt.variant, &Attempt::variant) == 0)
        trials.forget(attempt.trial.name);
    }
  }

  void complete(Confirmed& confirmed) const {
    Tuning& tuning = confirmed.report.tuning.value();  // NOLINT(bugprone-unchecked-optional-access)
    tuning.objective = tune_.objective;
    tuning.metric = data_.metric_name();
    tuning.budget = tune_.min_speedup ? 0 : data_.budget();
    tuning.min_speedup = tune_.min_speedup;
    tuning.search_samples = data_.search().samples;
    tuning.builds = earlier_builds_ + workers_.builds();
    tuning.wall_s = ms_since(start_) / 1000;
    for (const Attempt& attempt : search_.attempts()) tuning.trials.push_back(attempt.trial);
    const Variant& variant = confirmed.variant;
    for (const std::string& reason : search_.reasons_for(variant)) {
      const std::size_t at = tuning.regions.size();
      Region& region = tuning.regions.emplace_back(Region{
          {}, maker_.blocks()[at].group, describe(variant.styles[at], variant.narrow), reason});
      for (const precision::WeightedLayer& layer : maker_.blocks()[at].layers)
        region.nodes.push_back(layer.label);
    }
    if (tuning.vouched == false)
      reporter_.warn("too-few-to-vouch",
                     "{0} are too few to vouch for a budget of {budget:g} points; give more with "
                     "--data and --samples",
                     plural(tuning.held_out_samples, "held-out sample"),
                     fmt::arg("samples", tuning.held_out_samples),
                     fmt::arg("budget", tuning.budget));
    if (Seconds(tuning.wall_s) > 1.1 * tune_.time_budget)
      reporter_.warn("time-budget-too-short",
                     "the time budget was too short for the plain variants and their confirmation");
    for (Result& result : confirmed.report.results)
      result.rewrites = confirmed.winner.converted.rewrites;
    reporter_.add_to(*std::ranges::find(confirmed.report.results, tuning.winner, &Result::id));
  }

  void save(const Confirmed& confirmed) const {
    const ConvertedVariant& winner = confirmed.winner.converted;
    runtime::Provenance provenance =
        prepare::provenance_of(model_, winner.precision, data_.preprocessing(), winner.rewrites);
    provenance.passes.emplace_back("tune");
    provenance.verdict = tune_.min_speedup ? "undecided" : "within budget";
    runtime::model_of(runtime::with_provenance(*runtime::onnx_of(winner.model).graph, provenance))
        .save(folder_ / "best.onnx");
    const runtime::ModelData& built = runtime::data_of(confirmed.winner.runnable);
    if (std::optional<runtime::Manifest> manifest = built.manifest) {
      manifest->provenance = provenance;
      manifest->source = runtime::data_of(Model::from_file(folder_ / "best.onnx")).identity();
      runtime::model_of_plan(built.bytes, manifest).save(folder_ / "best.engine");
    }
    const Report& report = confirmed.report;
    write_atomically(folder_ / "tune.json", to_json(report));
    write_atomically(folder_ / "front.csv", report::to_csv(report, {}));
    report::Collection all;
    all.add(Json::parse(to_json(report)));
    write_atomically(folder_ / "report.html", report::to_html(all));
  }

  Nanos start_ = now();
  const Model& model_;
  fs::path folder_;
  const Options& options_;
  const TuneOptions& tune_;
  Reporter reporter_;
  FileLock lock_;
  TuningData data_;
  Workers workers_;
  rewrite::Aim aim_;
  VariantMaker maker_;
  Journal journal_;
  Search search_;
  std::size_t earlier_builds_ = 0;
};

}  // namespace

Report tune(const Model& model, const fs::path& folder, const Options& options,
            const TuneOptions& tune_options) {
  check_budget(tune_options);
  check_model(model, options);
  check_files(folder, model, options, tune_options);
  const Model freed = prepare::with_batch_freed(model, options, Reporter(options.observer));
  const Options found = operations::with_preprocessing_found(freed, options, tune_options.data,
                                                             Reporter(options.observer));
  prepare_folder(folder);
  return Tuner(freed, folder, found, tune_options).run();
}

}  // namespace trtdyno
