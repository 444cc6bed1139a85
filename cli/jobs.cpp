#include "jobs.hpp"

#include "core/fail.hpp"
#include "measure/options.hpp"
#include "operations/timed_engine.hpp"
#include "precision/formats.hpp"
#include "prepare/real_inputs.hpp"
#include "suite.hpp"
#include "sweep.hpp"

namespace trtdyno::cli {
namespace {

/// As short as tells it from the other files: a baseline has to find it under the same name later.
std::string file_label(const fs::path& path, const std::vector<ModelLine>& lines) {
  fs::path label;
  const fs::path whole = path.lexically_normal();
  for (auto part = whole.end(); part != whole.begin();) {
    label = label.empty() ? *--part : *--part / label;
    const auto ends_alike = [&](const ModelLine& line) {
      const fs::path other = fs::path(line.path).lexically_normal();
      return other != whole && ("/" + other.string()).ends_with("/" + label.string());
    };
    if (std::ranges::none_of(lines, ends_alike)) break;
  }
  return label;
}

/// A given name is followed only by what a list varies; a file's name also by its own options.
std::string name_of(const std::string& base, const std::vector<Argument>& own,
                    const SweepPoint& point) {
  Names parts;
  for (const Argument& argument : point.arguments) {
    const auto among = [&](const std::vector<Argument>& list) {
      return std::ranges::count(list, argument.option, &Argument::option) > 0;
    };
    if (!among(own) && !among(point.varied)) continue;
    const bool file = contains(argument.option->value_name, "FILE");
    const std::string value = file ? fs::path(argument.value).filename().string() : argument.value;
    parts.push_back(argument.option->name + (value.empty() ? "" : "=" + value));
  }
  std::ranges::sort(parts);
  return parts.empty() ? base : base + "@" + join(parts, ",");
}

/// Among several, a warning has to say whose it is.
Observer observer_for(const std::string& id, Observer shared) {
  shared.on_message = [id, next = shared.on_message](Severity severity, std::string_view text) {
    next(severity, severity == Severity::warning ? fmt::format("{}: {}", printable(id), text)
                                                 : std::string(text));
  };
  shared.on_progress = [id, next = shared.on_progress](Progress progress) {
    progress.stage = fmt::format("{}: {}", printable(id), progress.stage);
    next(progress);
  };
  return shared;
}

/// In `--precision fp16,int8 --calib DIR`, the method and the cache are for the one that has
/// ranges, and FP32 takes no samples at all.
void leave_calibration_to_8_bits(std::vector<JobSpec>& specs) {
  const auto needs_it = [](const JobSpec& spec) {
    const std::string& precision = spec.settings.options.recipe.precision;
    return precision::is_quantised(precision) || precision == "best";
  };
  const auto is_lowered = [](const JobSpec& spec) {
    return !holds(Names{"", "fp32"}, spec.settings.options.recipe.precision);
  };
  for (JobSpec& spec : specs) {
    Options& options = spec.settings.options;
    const auto shares_it = [&](const JobSpec& other) {
      const Recipe& theirs = other.settings.options.recipe;
      return (needs_it(other) || (is_lowered(other) && !is_lowered(spec))) &&
             theirs.calibration == options.recipe.calibration &&
             theirs.timing_only == options.recipe.timing_only;
    };
    if (needs_it(spec) || std::ranges::none_of(specs, shares_it)) continue;
    CalibrationOptions& calibration = options.recipe.calibration;
    if (is_lowered(spec)) {
      calibration = {.data = calibration.data, .samples = calibration.samples};
    } else {
      if (!calibration.data.empty() && spec.settings.data.source.empty() &&
          !prepare::has_sets_to_read(options.inputs)) {
        options.images = {};
        options.text = {};
      }
      calibration = {};
      options.recipe.check = true;
    }
    options.recipe.timing_only = false;
  }
}

std::vector<ModelLine> model_lines(const Invocation& invocation, const fs::path& suite) {
  const Command& command = *invocation.command;
  std::vector<ModelLine> lines;
  if (!suite.empty()) lines = read_suite(suite, command);
  lines.insert(lines.end(), invocation.lines.begin(), invocation.lines.end());
  for (const std::string& operand : invocation.lines.empty() ? invocation.operands : Names())
    lines.push_back(split_operand(operand, command));
  if (lines.empty()) reject("{0}: give MODEL; see `trtdyno {0} --help`", command.name);
  return lines;
}

}  // namespace

void check_measuring(const Settings& settings) {
  measure::check_options(settings.measure, settings.has_target_error);
  if (!settings.measure.energy && settings.sensor != EnergyOptions{})
    reject(
        "--power-source, --power-interval and --rails apply with --energy; add that, or leave "
        "them out");
}

std::vector<JobSpec> expand_jobs(const Invocation& invocation, const Settings& settings) {
  const std::vector<ModelLine> lines = model_lines(invocation, settings.suite);
  std::vector<JobSpec> specs;
  for (const ModelLine& line : lines) {
    for (const SweepPoint& point : expand_lists(override_with(invocation.arguments, line.own))) {
      const Settings own = apply_all(point.arguments);
      check_measuring(own);
      specs.push_back({line.path, own,
                       own.name.empty() ? name_of(file_label(line.path, lines), line.own, point)
                                        : name_of(own.name, {}, point)});
    }
  }
  leave_calibration_to_8_bits(specs);
  const Names ids = operations::distinct_ids(names_of(specs));
  const Observer& shared = settings.options.observer;
  for (std::size_t index = 0; index < specs.size(); ++index) {
    specs[index].id = ids[index];
    specs[index].settings.options.observer =
        specs.size() > 1 ? observer_for(ids[index], shared) : shared;
  }
  return specs;
}

Job open_job(const Call& call, const JobSpec& spec) {
  Job job{call.model(spec.path), spec.settings.options, spec.settings.measure, spec.name};
  operations::check_job(job);
  return job;
}

std::vector<Job> open_jobs(const Call& call, const std::vector<JobSpec>& specs) {
  std::vector<Job> jobs;
  for (const JobSpec& spec : specs) {
    try {
      jobs.push_back(open_job(call, spec));
    } catch (const InputError& error) {
      // A mended command would add the options for every model.
      if (std::ranges::all_of(specs, [&](const JobSpec& other) { return other.path == spec.path; }))
        throw;
      reject("{}: {}", printable(spec.id), error.what());
    }
  }
  return jobs;
}

}  // namespace trtdyno::cli
