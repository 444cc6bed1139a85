#include "report/collection.hpp"

#include <fmt/format.h>

#include "result/reading.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::report {
namespace {

/// `eval` picks its own batch, so the shapes that an engine was built for do not count.
bool same_engine(Result one, Result other) {
  one.recipe.erase("profile");
  other.recipe.erase("profile");
  const auto key = [](const Result& result) {
    return std::tie(result.model.hash, result.backend.name, result.backend.version,
                    result.backend.device, result.recipe);
  };
  return !one.model.hash.empty() && key(one) == key(other);
}

Result identity_of(const Result& result) {
  return {.model = result.model, .backend = result.backend, .recipe = result.recipe};
}

/// Gives `evaluated`'s accuracy to `timed`, if they belong together.
bool join_into(Result& timed, const Result& evaluated) {
  if (!timed.latency_ms || timed.accuracy || timed.task ||
      !(evaluated.accuracy || evaluated.task) ||
      !same_engine(identity_of(timed), identity_of(evaluated)))
    return false;
  timed.accuracy = evaluated.accuracy;
  timed.task = evaluated.task;
  timed.preprocessing = evaluated.preprocessing;
  return true;
}

/// Returns the id of the row that now holds it.
std::string place(std::vector<Result>& rows, Result result, Report& report) {
  std::string holder;
  for (Result& row : rows) {
    if (!result.latency_ms && join_into(row, result)) holder = row.id;
  }
  if (!holder.empty()) return holder;
  const auto source =
      std::ranges::find_if(rows, [&](const Result& row) { return join_into(result, row); });
  const bool replaces = source != rows.end() && !source->latency_ms;
  const std::string replaced = replaces ? source->id : "";
  if (replaces) rows.erase(source);
  const std::string name = result.id;
  for (int number = 2; std::ranges::count(rows, result.id, &Result::id) > 0; ++number)
    result.id = fmt::format("{}#{}", name, number);
  const auto rename = [&](auto& one) {
    for (std::string* id : {&one.baseline, &one.candidate})
      *id = replaces && *id == replaced ? result.id : *id;
  };
  std::ranges::for_each(report.accuracy_comparisons, rename);
  std::ranges::for_each(report.task_comparisons, rename);
  return rows.emplace_back(std::move(result)).id;
}

template <class Item>
void append_renamed(std::vector<Item>& list, std::vector<Item> more,
                    std::map<std::string, std::string>& ids) {
  for (Item& item : more) {
    item.baseline = ids[item.baseline];
    item.candidate = ids[item.candidate];
    list.push_back(std::move(item));
  }
}

}  // namespace

Run run_of(const Json& document) {
  Names words = document.value("arguments", Names{});
  if (!words.empty()) words.insert(words.begin(), "trtdyno");
  const Json& system = document.at("system");
  return {shell_line(words),
          fmt::format("{}, {} cores; {}; trtdyno {}; {}", system.value("cpu", ""),
                      system.value("cores", 0), system.value("os", ""), system.value("trtdyno", ""),
                      system.value("time", ""))};
}

Names labelled_warnings(const Report& report, Names warnings) {
  Names texts;
  std::map<std::string, Names> ids;
  const auto add = [&](const Result& result) {
    for (const std::string& text : result.warnings) {
      if (!ids.contains(text)) texts.push_back(text);
      ids[text].push_back(result.id);
    }
  };
  std::ranges::for_each(report.results, add);
  if (report.round) add(*report.round);
  for (const std::string& text : texts)
    warnings.push_back(fmt::format("{}: {}", join(ids[text], ", "), text));
  return warnings;
}

void Collection::add(const Json& document) {
  add(result::decode_report(document), document, {}, "");
}

Collection Collection::of(std::vector<SavedDocument> documents) {
  std::set<std::string> seen;
  std::set<std::string> repeated;
  for (const SavedDocument& saved : documents) {
    for (const Result& result : saved.report.results) {
      if (result.latency_ms && !saved.report.tuning && !seen.insert(result.id).second)
        repeated.insert(result.id);
    }
  }
  Collection all;
  for (SavedDocument& saved : documents)
    all.add(std::move(saved.report), saved.json, repeated, saved.label);
  return all;
}

void Collection::add(Report more, const Json& document, const std::set<std::string>& repeated,
                     const std::string& label) {
  runs.push_back(run_of(document));
  if (auto round = std::exchange(more.round, {})) more.results.push_back(std::move(*round));
  Names general = document.value("warnings", Names{});
  for (const Result& result : more.results)
    std::erase_if(general, [&](const std::string& text) { return holds(result.warnings, text); });
  std::ranges::copy_if(labelled_warnings(more, general), std::back_inserter(warnings),
                       [&](const std::string& text) { return !holds(warnings, text); });
  std::map<std::string, std::string> ids;
  for (Result& result : more.results) {
    const std::string id = result.id;
    if (result.latency_ms && !more.tuning && repeated.contains(id)) {
      result.history = id;
      result.id += " (" + label + ")";
    }
    ids[id] = place(report.results, std::move(result), report);
    if (more.tuning && (report.tuning || ids[id] != id))
      throw InputError("a report takes one result of `tune`, before any other with the same names");
  }
  append_renamed(report.comparisons, std::move(more.comparisons), ids);
  append_renamed(report.accuracy_comparisons, std::move(more.accuracy_comparisons), ids);
  append_renamed(report.task_comparisons, std::move(more.task_comparisons), ids);
  // Of several gates, one that failed is shown.
  if (more.accuracy_gate && (!report.accuracy_gate || report.accuracy_gate->passed))
    report.accuracy_gate = std::move(more.accuracy_gate);
  if (report.time_differences.empty()) report.time_differences = std::move(more.time_differences);
  if (more.tuning) report.tuning = std::move(more.tuning);
  for (result::GateCheck check : result::decode_gate(document)) {
    if (ids.contains(check.id)) check.id = ids[check.id];
    gate.push_back(std::move(check));
  }
  for (const Json& sample : document.value(Json::json_pointer("/power/samples"), Json::array())) {
    if (sample.at("total_mw").is_number())
      power_w.push_back(sample.at("total_mw").get<double>() / 1000);
  }
}

}  // namespace trtdyno::report
