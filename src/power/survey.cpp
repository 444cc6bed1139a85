#include "power/survey.hpp"

#include "core/fail.hpp"
#include "core/text_file.hpp"
#include "power/tegrastats_text.hpp"

namespace trtdyno::power {
namespace {

Names rails_of(const std::vector<Reading>& readings) {
  Names names;
  for (const Reading& reading : readings) {
    for (const Rail& rail : reading.rails) {
      if (!holds(names, rail.name)) names.push_back(rail.name);
    }
  }
  return names;
}

void warn_of_missing_totals(const Survey& survey, const Reporter& reporter) {
  const auto missing = std::ranges::count_if(
      survey.readings, [](const Reading& reading) { return !reading.total_mw; });
  if (survey.rule.rails.empty()) {
    warn_of_unknown_board(rails_of(survey.readings), reporter);
  } else if (missing > 0) {
    reporter.warn("rails-missing",
                  "{readings} of {0} lack a rail of {rule}, as a line that is cut short does, and "
                  "have no total",
                  plural(survey.readings.size(), "reading"), fmt::arg("readings", missing),
                  fmt::arg("rule", survey.rule.formula()));
  }
}

}  // namespace

Survey survey_log(const fs::path& path, const Names& rails, const Reporter& reporter) {
  Survey survey{.source = "tegrastats"};
  for (std::vector<Rail>& report : parse_tegrastats(without_markup(read_text_file(path))))
    survey.readings.push_back({.rails = std::move(report)});
  if (survey.readings.empty()) {
    reject(
        "{} holds no tegrastats report, which starts like \"RAM 2344/7852MB\"; save one with "
        "`tegrastats --logfile FILE`",
        quote(path.string()));
  }
  // One rule for the whole log: a line that lost its input rail must not fall to another.
  survey.rule = choose_rule(rails_of(survey.readings), rails);
  for (Reading& reading : survey.readings) reading.total_mw = survey.rule.total_mw(reading.rails);
  warn_of_missing_totals(survey, reporter);
  return survey;
}

Survey survey_sensor(Source& source, Nanos duration, const Reporter& reporter) {
  Survey survey{source.name(), source.rule(), {source.first()}};
  try {
    for (const Nanos end = now() + duration; now() < end && !reporter.cancelled();) {
      if (std::optional<Reading> reading = source.next())
        survey.readings.push_back(std::move(*reading));
    }
  } catch (const BackendError& error) {
    reporter.warn("sensor-died", "the sensor died after {0}: {cause}",
                  plural(survey.readings.size(), "reading"), fmt::arg("cause", error.what()));
  }
  warn_of_missing_totals(survey, reporter);
  return survey;
}

}  // namespace trtdyno::power
