#include "command.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/units.hpp"
#include "failure.hpp"
#include "jobs.hpp"
#include "operations/gate.hpp"
#include "publish.hpp"
#include "result/document.hpp"
#include "trtdyno/compare.hpp"
#include "worker/pool.hpp"
#include "worker_options.hpp"

namespace trtdyno::cli {
namespace {

class BenchRun {
 public:
  explicit BenchRun(const Call& call) : call_(call), settings_(call.settings) {
    for (int place = 0; const JobSpec& spec : call.jobs()) {
      if (place++ % settings_.shards == settings_.shard) {
        specs_.push_back(spec);
      } else {
        of_other_shards_.insert(spec.id);
      }
    }
    if (specs_.empty())
      reject("--shard {}/{} holds none of the sweep's {}; use at most {}", settings_.shard,
             settings_.shards, plural(call.jobs().size(), "point"),
             plural(call.jobs().size(), "shard"));
    if (const auto workers = workers_of(settings_); !workers.empty()) pool_.emplace(workers);
    if (settings_.parallel && (pool_ || settings_.shards > 1))
      reject(
          "--parallel runs the models together, in this process; leave out the workers and "
          "--shard");
  }

  ExitStatus run() {
    if (settings_.margin && settings_.baseline.empty())
      reject("--margin applies with --baseline; add that, or leave it out");
    std::vector<Result> baseline = settings_.baseline.empty()
                                       ? std::vector<Result>()
                                       : result::read_baseline(settings_.baseline);
    std::erase_if(baseline,
                  [&](const Result& result) { return of_other_shards_.contains(result.id); });
    const Report report = measure();
    const Reporter reporter(settings_.options.observer);
    std::vector<result::GateCheck> gate;
    if (!settings_.baseline.empty() && !cancelled()) gate = run_gate(baseline, report, reporter);
    if (!std::ranges::all_of(gate, &result::GateCheck::passed) ||
        result::misses_limit(report.results))
      worsen(kCheckFailed);
    publish_report(call_, report, gate, reporter);
    return cancelled() ? kInterrupted : status_;
  }

 private:
  bool cancelled() const { return Reporter(settings_.options.observer).cancelled(); }

  Report measure() {
    const Observer& observer = settings_.options.observer;
    if (settings_.parallel) return bench_parallel(open_jobs(call_, specs_), observer);
    // A suite goes on past a model that cannot be read. Elsewhere that is a slip, best seen at
    // once.
    if (settings_.suite.empty()) open_jobs(call_, specs_);
    if (settings_.suite.empty() && specs_.size() == 1) return {{measure_one(specs_.front())}};
    std::map<std::size_t, Result> done;
    const auto so_far = [&] {
      const auto results = std::views::values(done);
      return Report{{results.begin(), results.end()}};
    };
    ProgressFile progress(call_);
    in_parallel(specs_.size(), pool_ ? pool_->size() : 1, [&](std::size_t place) {
      if (cancelled() && place > 0) return;
      Result result = try_one(specs_[place]);
      const std::scoped_lock lock(mutex_);
      done[place] = std::move(result);
      if (done[place].latency_ms && done.size() < specs_.size()) progress.save(so_far);
    });
    return so_far();
  }

  Result measure_one(const JobSpec& spec) {
    const Job job = open_job(call_, spec);
    const worker::Request request{{worker::Operation::bench, job.options, job.measure},
                                  {job.model}};
    Result result = (pool_ ? pool_->execute(request) : worker::InProcess().execute(request))
                        .report.results.at(0);
    if (!result.latency_ms && result.status != Status::ok) throw Cancelled();
    result.id = spec.id;
    result.name = spec.name;
    return result;
  }

  Result try_one(const JobSpec& spec) {
    try {
      return measure_one(spec);
    } catch (...) {
      const Failure failure = current_failure({});
      worsen(failure.status);
      if (call_.kept == nullptr)
        call_.console.error(fmt::format("{}: {}", printable(spec.id), failure.message));
      return {.id = spec.id,
              .name = spec.name,
              .status = failure.status == kInterrupted ? Status::interrupted : Status::failed,
              .error = failure.message,
              .model = {spec.path}};
    }
  }

  static std::vector<Result> with_round(Report report) {
    if (report.round) report.results.push_back(std::move(*report.round));
    return std::move(report.results);
  }

  std::vector<result::GateCheck> run_gate(const std::vector<Result>& baseline, const Report& report,
                                          const Reporter& reporter) {
    std::vector<Result> lockstep;
    std::set<std::string> remeasured;
    const auto remeasure = [&](const std::string& id) {
      reporter.note(
          "measuring-again",
          "{id:?} is slower than its baseline; measuring it again, built and loaded afresh",
          fmt::arg("id", id));
      for (JobSpec& spec : specs_) spec.settings.options.cache.fresh = is_onnx(spec);
      if (!settings_.parallel) return try_one(*std::ranges::find(specs_, id, &JobSpec::id));
      // A lockstep run gives each model one more measurement.
      if (!remeasured.insert(id).second || lockstep.empty())
        lockstep = with_round(bench_parallel(open_jobs(call_, specs_), settings_.options.observer));
      return *std::ranges::find(lockstep, id, &Result::id);
    };
    return operations::run_gate(baseline, with_round(report), settings_.gate_margin(), remeasure,
                                reporter);
  }

  bool is_onnx(const JobSpec& spec) const {
    try {
      return !call_.model(spec.path).is_engine();
    } catch (const InputError&) {
      return false;
    }
  }

  void worsen(ExitStatus status) {
    const std::scoped_lock lock(mutex_);
    status_ = std::max(status_, status);
  }

  const Call& call_;
  const Settings& settings_;
  std::vector<JobSpec> specs_;
  std::set<std::string> of_other_shards_;
  std::optional<worker::Pool> pool_;
  std::mutex mutex_;
  ExitStatus status_ = kDone;
};

void set_shard(Settings& settings, const Argument& argument) {
  const Names parts = split(argument.value, "/");
  if (parts.size() != 2)
    reject("--shard: expected I/N, such as 0/4, got {}", quote(argument.value));
  settings.shards = to_int({argument.option, parts.back()}, 1, 1'000'000);
  settings.shard = to_int({argument.option, parts.front()}, 0, settings.shards - 1);
}

}  // namespace

Command bench_command() {
  static const OptionGroup own{
      "Several models",
      {
          {"parallel", "", "Run the models at the same time, in lockstep",
           [](Settings& s, const Argument&) { s.parallel = true; }},
          {"suite", "FILE", "A JSON list of models, each with its own options",
           [](Settings& s, const Argument& a) { s.suite = a.value; }},
          {"shard", "I/N", "Measure only every Nth of them, from the Ith; I counts from 0",
           set_shard},
          {"baseline", "FILE", "An earlier --json; exit with 1 if a model is slower or missing",
           [](Settings& s, const Argument& a) { s.baseline = a.value; }},
          {"margin", "PERCENT", "How much slower than the baseline a model may be (default: 5%)",
           [](Settings& s, const Argument& a) { s.margin = parse_percentage(a.flag(), a.value); }},
      },
      false};
  return {.name = "bench",
          .summary = "Measure latency, throughput and energy",
          .examples =
              "Examples:\n"
              "  trtdyno bench model.onnx --energy\n"
              "  trtdyno bench model.onnx --shape images:8x3x224x224 --copies --json result.json\n"
              "  trtdyno bench model.onnx --batch 1,8,32 --latency-limit p99:5ms\n"
              "  trtdyno bench a.engine@dla-core=0 b.engine --parallel\n"
              "  trtdyno bench --suite models.json --baseline old.json",
          .operand = "MODEL...",
          .operand_help =
              "ONNX files or TensorRT engines; FILE@option=value,... sets one model's options",
          .groups = {&shape_options(),
                     &tag_options(),
                     &decoder_options(),
                     &content_options(),
                     &timed_data_options(),
                     &timing_options(),
                     &length_options(),
                     &load_mode_options(),
                     &energy_options(),
                     &sensor_options(),
                     &own,
                     &worker_options(),
                     &cluster_options(),
                     &output_options(),
                     &table_options(),
                     &name_options(),
                     &backend_options(),
                     &rewrite_options(),
                     &precision_options(),
                     &calibration_options(),
                     &image_options(),
                     &text_options(),
                     &network_options(),
                     &builder_options(),
                     &load_options()},
          .run = [](const Call& call) { return BenchRun(call).run(); }};
}

}  // namespace trtdyno::cli
