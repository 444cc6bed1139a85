#include "publish.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/redact.hpp"
#include "report/accuracy_text.hpp"
#include "report/html/page.hpp"
#include "report/overview.hpp"
#include "report/precision_text.hpp"
#include "report/trace.hpp"
#include "result/document.hpp"
#include "result/reading.hpp"

namespace trtdyno::cli {
namespace {

constexpr Nanos kFreeSavingTime = std::chrono::milliseconds(100);
constexpr int kSweepTimePerSavingTime = 20;

/// An interrupted result may hold what was measured until then.
bool wholly_failed(const Json& document) {
  const auto failed = [](const Json& result) {
    return result.at("status") != "ok" && !result.contains("latency_ms") &&
           !result.contains("task") && !result.contains(Json::json_pointer("/precision/check"));
  };
  const auto results = document.find("results");
  return results != document.end() && !results->empty() &&
         std::all_of(results->begin(), results->end(), failed);
}

bool holds_earlier_output(const fs::path& target) {
  std::error_code ignored;
  return target != "-" && !is_stream(target) && fs::is_regular_file(target, ignored) &&
         !fs::is_empty(target, ignored);
}

void restore_what_json_lacks(const Report& whole, Report& decoded) {
  for (std::size_t at = 0; at < whole.results.size(); ++at) {
    const auto& own = whole.results[at].task;
    if (auto& task = decoded.results.at(at).task; task && own) task->predictions = own->predictions;
  }
  for (std::size_t at = 0; at < whole.task_comparisons.size(); ++at) {
    for (std::size_t place = 0;
         DifferingSample& sample : decoded.task_comparisons.at(at).most_different)
      sample.jpeg = whole.task_comparisons[at].most_different.at(place++).jpeg;
  }
}

Json document_of(const Call& call, const Report& report, const std::vector<Diagnostic>& own) {
  Json document = result::make_report_document(call.invocation.command->name, report, own);
  document["arguments"] = call.invocation.words;
  return redacted(std::move(document));
}

}  // namespace

void Call::publish(const std::string& text, Json document, std::vector<Rendering> others) const {
  document["arguments"] = invocation.words;
  if (!settings.json.empty()) others.push_back({settings.json, dump(redacted(document))});
  if (kept != nullptr) {
    kept->text = without_secrets(text);
    kept->document = document;
  } else if (!settings.takes_standard_output()) {
    others.push_back({"-", without_secrets(text)});
  }
  if (wholly_failed(document))
    std::erase_if(others, [](const Rendering& file) { return holds_earlier_output(file.target); });
  // Each is tried even if another fails, so that a full disk or a closed pipe loses nothing.
  std::exception_ptr failure;
  for (const auto& [target, content] : others) {
    try {
      target == "-" ? console.print(content) : write_atomically(target, content);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

std::vector<Rendering> render(const Settings& settings, const report::Collection& all) {
  std::vector<Rendering> files;
  const auto add = [&](const fs::path& target, const auto& make) {
    if (!target.empty()) files.push_back({target, make()});
  };
  add(settings.csv, [&] { return report::to_csv(all.report, all.gate); });
  add(settings.markdown, [&] { return report::to_markdown(all.report, all.gate, all.warnings); });
  add(settings.html, [&] { return report::to_html(all); });
  add(settings.trace, [&] { return report::to_trace(all.report); });
  add(settings.predictions, [&] { return report::predictions_of(all.report); });
  return files;
}

void publish_report(const Call& call, Report report, const std::vector<result::GateCheck>& gate,
                    const Reporter& own) {
  const Settings& settings = call.settings;
  const Reporter reporter(settings.options.observer);
  for (Result& result : report.results)
    result.tag = settings.tag.empty() ? result.tag : settings.tag;
  report::warn_of_results(report.results, reporter);
  std::vector<Diagnostic> said = own.diagnostics();
  std::ranges::copy(reporter.diagnostics(), std::back_inserter(said));
  Json document = document_of(call, report, said);
  if (!gate.empty()) {
    document["gate"] = {{"baseline", settings.baseline.string()},
                        {"margin", settings.gate_margin()},
                        {"passed", std::ranges::all_of(gate, &result::GateCheck::passed)}};
    for (const result::GateCheck& check : gate)
      document["gate"]["checks"].push_back(result::encode(check));
  }
  // Every format is made from the redacted document.
  report::Collection all;
  if (std::ranges::count(settings.documents(), fs::path()) + (settings.json.empty() ? 0 : 1) <
      std::ssize(settings.documents())) {
    const Json clean = redacted(document);
    all.report = result::decode_report(clean);
    all.gate = result::decode_gate(clean);
    all.runs = {report::run_of(clean)};
    restore_what_json_lacks(report, all.report);
    all.warnings = report::labelled_warnings(
        all.report, redacted(texts_of(said, Severity::warning)).get<Names>());
  }
  call.publish(to_text(report) + report::gate_text(gate), std::move(document),
               render(settings, all));
}

void save_with_command(const Call& call, const Report& report, const fs::path& json,
                       const fs::path& html) {
  const Json document = document_of(call, report, {});
  report::Collection all;
  all.add(document);
  write_atomically(json, dump(document));
  write_atomically(html, report::to_html(all));
}

void ProgressFile::save(const std::function<Report()>& so_far) {
  const fs::path& json = call_.settings.json;
  const Nanos start = now();
  if (json.empty() || json == "-" || is_stream(json)) return;
  if (spent_ > kFreeSavingTime + (start - start_) / kSweepTimePerSavingTime) return;
  const Diagnostic unfinished = diagnose(Severity::warning, "unfinished",
                                         "the command had not finished when this was written");
  const Json document = document_of(call_, so_far(), {unfinished});
  try {
    write_atomically(json, dump(document));
  } catch (const InputError& error) {
    call_.console.message(Severity::warning, error.what());
  }
  spent_ += now() - start;
}

}  // namespace trtdyno::cli
