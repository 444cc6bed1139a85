#include <array>

#include "core/redact.hpp"
#include "report/overview.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"
#include "result/document.hpp"

namespace trtdyno::report {
namespace {

struct Column {
  const char* name;
  /// Into the result's JSON, to which "comparison", "gate" and "best" are added.
  const char* pointer;
  bool text = false;
};

// Programs rely on these, so new columns go at the end.
constexpr auto kColumns = std::to_array<Column>({
    {"id", "/id", true},
    {"status", "/status", true},
    {"model", "/model/path", true},
    {"backend", "/backend/name", true},
    {"version", "/backend/version", true},
    {"device", "/backend/device", true},
    {"precision", "/precision/requested", true},
    {"timing_only", "/precision/timing_only"},
    {"batch", "/batch"},
    {"load", "/mode/load", true},
    {"streams", "/mode/streams"},
    {"rate_per_s", "/mode/rate_per_s"},
    {"poisson", "/mode/poisson"},
    {"copies", "/mode/copies"},
    {"cuda_graph", "/mode/cuda_graph"},
    {"flush_l2", "/mode/flush_l2"},
    {"count", "/latency_ms/count"},
    {"median_ms", "/latency_ms/median"},
    {"median_lo_ms", "/latency_ms/median_interval/0"},
    {"median_hi_ms", "/latency_ms/median_interval/1"},
    {"converged", "/latency_ms/converged"},
    {"mean_ms", "/latency_ms/mean"},
    {"p90_ms", "/latency_ms/p90"},
    {"p99_ms", "/latency_ms/p99"},
    {"inferences_per_s", "/throughput/inferences_per_s"},
    {"samples_per_s", "/throughput/samples_per_s"},
    {"energy_source", "/energy/source", true},
    {"mj_per_inference", "/energy/mj_per_inference"},
    {"mj_lo", "/energy/mj_interval/0"},
    {"mj_hi", "/energy/mj_interval/1"},
    {"mj_per_sample", "/energy/mj_per_sample"},
    {"mean_w", "/energy/mean_w"},
    {"idle_w", "/energy/idle_w"},
    {"limit_bound_ms", "/latency_limit/upper_bound_ms"},
    {"limit_met", "/latency_limit/met"},
    {"best", "/best"},
    {"verdict", "/comparison/verdict", true},
    {"speedup", "/comparison/speedup"},
    {"speedup_lo", "/comparison/speedup_interval/0"},
    {"speedup_hi", "/comparison/speedup_interval/1"},
    {"gate", "/gate/verdict", true},
    {"baseline_ms", "/gate/baseline_ms"},
    {"error", "/error", true},
    {"accuracy_count", "/accuracy/count"},
    {"top1_correct", "/accuracy/top1_correct"},
    {"top1_lo", "/accuracy/top1_interval/0"},
    {"top1_hi", "/accuracy/top1_interval/1"},
    {"top5_correct", "/accuracy/top5_correct"},
    {"top5_lo", "/accuracy/top5_interval/0"},
    {"top5_hi", "/accuracy/top5_interval/1"},
    {"top1_difference", "/comparison/top1_difference"},
    {"top1_difference_lo", "/comparison/top1_difference_interval/0"},
    {"top1_difference_hi", "/comparison/top1_difference_interval/1"},
    {"loss", "/loss/value"},
    {"loss_lo", "/loss/interval/0"},
    {"loss_hi", "/loss/interval/1"},
    {"within_budget", "/loss/within_budget"},
    {"on_front", "/on_front"},
    {"metric", "/task/metric", true},
    {"metric_value", "/task/value"},
    {"metric_lo", "/task/interval/0"},
    {"metric_hi", "/task/interval/1"},
    {"metric_count", "/task/count"},
    {"metric_difference", "/comparison/difference"},
    {"metric_difference_lo", "/comparison/difference_interval/0"},
    {"metric_difference_hi", "/comparison/difference_interval/1"},
    {"drop", "/drop/drop"},
    {"drop_passed", "/drop/passed"},
    {"tag", "/tag", true},
    {"time", "/time", true},
    {"model_hash", "/model/hash", true},
    {"holds_per_s", "/capacity/rate_per_s"},
    {"capacity_lo", "/capacity/interval/0"},
    {"capacity_hi", "/capacity/interval/1"},
    {"cost_per_million", "/cost/per_million_inferences"},
    {"first_token_ms", "/generation/first_token_ms/median"},
    {"token_ms", "/generation/token_ms/median"},
    {"tokens_per_s", "/generation/tokens_per_s"},
});

Names row_of(Json result) {
  for (const int percentile : {90, 99}) {
    if (result.contains("latency_ms") &&
        !shows_percentile(percentile, result["latency_ms"].at("count")))
      result["latency_ms"][fmt::format("p{}", percentile)] = nullptr;
  }
  Names row;
  for (const Column& column : kColumns) {
    const Json::json_pointer pointer(column.pointer);
    const Json value = result.contains(pointer) ? result.at(pointer) : Json();
    if (value.is_string()) {
      row.push_back(value.get<std::string>());
    } else {
      row.push_back(value.is_null() ? "" : value.dump());
    }
  }
  return row;
}

/// The row with this id; a new one if there is none, as for a model that only a baseline has.
Json& row_for(Json& rows, const Json& id) {
  const auto found =
      std::ranges::find_if(rows, [&](const Json& row) { return row.at("id") == id; });
  return found != rows.end() ? *found : rows.emplace_back(Json{{"id", id}});
}

}  // namespace

std::string to_csv(const Report& report, const std::vector<result::GateCheck>& gate) {
  Json document = redacted(result::make_report_document("", report));
  Json rows = std::move(document.at("results"));
  if (document.contains("round")) rows.push_back(document.at("round"));
  if (document.contains("best")) row_for(rows, document.at("best"))["best"] = true;
  for (const char* kind : {"comparisons", "accuracy_comparisons", "task_comparisons"}) {
    for (const Json& comparison : document.value(kind, Json::array()))
      if (!report.tuning || comparison.at("baseline") == report.tuning->best_plain)
        row_for(rows, comparison.at("candidate"))["comparison"].update(comparison);
  }
  if (const auto& tuning = report.tuning) {
    row_for(rows, tuning->winner)["best"] = true;
    for (const auto& [id, loss] : document.at("tuning").at("held_out").items())
      row_for(rows, id).update({{"loss", loss}, {"on_front", holds(tuning->front, id)}});
  }
  for (const Json& check :
       document.value(Json::json_pointer("/accuracy_gate/checks"), Json::array()))
    row_for(rows, check.at("id"))["drop"] = check;
  for (const result::GateCheck& check : gate)
    row_for(rows, check.id)["gate"] = result::encode(check);

  std::string alignment;
  for (const Column& column : kColumns) alignment += column.text ? 'l' : 'r';
  Table table(alignment);
  table.add(names_of(kColumns));
  for (Json& row : rows) table.add(row_of(std::move(row)));
  return table.to_csv();
}

}  // namespace trtdyno::report
