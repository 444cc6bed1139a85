#include "result/gate.hpp"

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "result/fields.hpp"
#include "result/reading.hpp"

namespace trtdyno::result {

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by its argument
static Names names_in(GateVerdict /*type*/) {
  return {"ok", "undecided", "regressed", "failed", "missing", "no_baseline", "incomparable"};
}

namespace {

std::vector<Result> decode_document(const Json& document) {
  Report report = decode_report(document);
  std::vector<Result> results = std::move(report.results);
  if (report.round) results.push_back(std::move(*report.round));
  for (const Result& result : results) {
    if (result.latency_ms && !(result.latency_ms->median > 0 && result.mode && result.throughput))
      reject("a result lacks its median, its mode or its throughput");
  }
  if (std::ranges::none_of(results,
                           [](const Result& result) { return result.latency_ms.has_value(); }))
    reject("it holds no timings");
  return results;
}

}  // namespace

std::string_view to_string(GateVerdict verdict) {
  static const Names names = names_in(verdict);
  return names.at(static_cast<std::size_t>(verdict));
}

Json encode(const GateCheck& check) {
  return {{"id", check.id},
          {"verdict", to_string(check.verdict)},
          {"metric", text_or_null(check.metric)},
          {"baseline_ms", check.baseline_ms},
          {"ms", check.ms},
          {"confirmation_ms", check.confirmation_ms},
          {"flags", check.flags}};
}

std::vector<GateCheck> decode_gate(const Json& document) {
  return FieldReader().read<std::vector<GateCheck>>(
      document.value(Json::json_pointer("/gate/checks"), Json()));
}

std::vector<Result> read_baseline(const fs::path& path) {
  const std::string text = read_text_file(path);
  return read_or_reject("--baseline: cannot use " + quote(path.string()),
                        "Give a file that `trtdyno bench --json` wrote",
                        [&] { return decode_document(parse_json(text)); });
}

}  // namespace trtdyno::result
