#include "report/power_survey.hpp"

#include <fmt/format.h>

#include "report/table.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::report {
namespace {

std::vector<double> totals_of(const power::Survey& survey) {
  std::vector<double> totals;
  for (const power::Reading& reading : survey.readings) {
    if (reading.total_mw) totals.push_back(*reading.total_mw);
  }
  return totals;
}

}  // namespace

std::string survey_text(const power::Survey& survey) {
  Table table("lrrr");
  table.add({"mW", "mean", "min", "max"});
  const auto add = [&](const std::string& label, const std::vector<double>& mw,
                       const std::string& remark) {
    if (mw.empty()) return;
    const auto [least, most] = std::ranges::minmax(mw);
    table.add({label, fmt::format("{:.0f}", stats::mean(mw)), fmt::format("{:.0f}", least),
               fmt::format("{:.0f}", most), remark});
  };
  add("total", totals_of(survey), survey.rule.formula());
  std::map<std::string, std::vector<double>> rails;
  for (const power::Reading& reading : survey.readings) {
    for (const power::Rail& rail : reading.rails) rails[rail.name].push_back(rail.mw);
  }
  if (survey.source != "nvml") {
    for (const auto& [name, mw] : rails) add(name, mw, "");
  }
  return fmt::format("{} from {}{}\n{}", plural(survey.readings.size(), "reading"), survey.source,
                     survey.rule.rails.empty() ? ", with no total" : "",
                     rails.empty() ? "" : table.to_text());
}

Json survey_json(const power::Survey& survey) {
  Json samples = Json::array();
  for (const power::Reading& reading : survey.readings) {
    Json rails = Json::object();
    for (const power::Rail& rail : reading.rails) rails[rail.name] = rail.mw;
    samples.push_back({{"total_mw", reading.total_mw}, {"rails", std::move(rails)}});
  }
  const std::vector<double> totals = totals_of(survey);
  return {{"source", survey.source},
          {"rule", text_or_null(survey.rule.name)},
          {"rule_rails", survey.rule.rails},
          {"mean_mw", totals.empty() ? Json() : Json(stats::mean(totals))},
          {"samples", std::move(samples)}};
}

}  // namespace trtdyno::report
