#include "result/gate.hpp"

#include <array>

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "result/document.hpp"

namespace trtdyno::result {
namespace {

/// Absent and null are the same.
template <class Value>
Value member(const Json& object, const char* key, Value otherwise = {}) {
  return object.contains(key) && !object.at(key).is_null() ? object.at(key).get<Value>()
                                                           : std::move(otherwise);
}

Distribution decode_latency(const Json& json) {
  Distribution latency{.median = json.at("median")};
  if (!(latency.median > 0)) reject("a median is not above zero");
  if (const Json ends = member<Json>(json, "median_interval"); !ends.is_null())
    latency.median_interval = {ends.at(0), ends.at(1)};
  return latency;
}

Mode decode_mode(const Json& json) {
  return {json.at("load"),
          json.at("copies"),
          json.at("cuda_graph"),
          json.at("flush_l2"),
          json.at("streams"),
          member<std::optional<double>>(json, "rate_per_s"),
          member<bool>(json, "poisson")};
}

Result decode(const Json& json) {
  const Json backend = member<Json>(json, "backend");
  Result result{.id = json.at("id"),
                .name = json.at("name"),
                .status = json.at("status") == "ok" ? Status::ok : Status::failed,
                .backend = {.name = member<std::string>(backend, "name"),
                            .device = member<std::string>(backend, "device"),
                            .threads = member<std::optional<int>>(backend, "threads")},
                .conditions = Conditions{.power_mode = member<std::string>(
                                             member<Json>(json, "conditions"), "power_mode")}};
  for (const Json& input : member<Json>(json, "inputs"))
    result.inputs.push_back({.shape = input.at("shape")});
  if (member<Json>(json, "latency_ms").is_null()) return result;
  result.latency_ms = decode_latency(json.at("latency_ms"));
  result.mode = decode_mode(json.at("mode"));
  result.throughput = Throughput{json.at("throughput").at("inferences_per_s")};
  return result;
}

std::vector<Result> decode_document(const Json& document) {
  if (document.at("format").get<int>() > kFormat) reject("it was written by a later trtdyno");
  std::vector<Result> results;
  std::ranges::transform(document.at("results"), std::back_inserter(results), decode);
  if (const Json round = member<Json>(document, "round"); !round.is_null())
    results.push_back(decode(round));
  if (std::ranges::none_of(results,
                           [](const Result& result) { return result.latency_ms.has_value(); }))
    reject("it holds no timings");
  return results;
}

}  // namespace

std::string_view to_string(GateVerdict verdict) {
  constexpr std::array kNames{"ok", "undecided", "regressed", "failed", "missing", "no_baseline"};
  return kNames.at(static_cast<std::size_t>(verdict));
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

std::vector<Result> read_baseline(const fs::path& path) {
  const std::string text = read_text_file(path);
  return read_or_reject("--baseline: cannot use " + quote(path.string()),
                        "Give a file that `trtdyno bench --json` wrote",
                        [&] { return decode_document(Json::parse(text)); });
}

}  // namespace trtdyno::result
