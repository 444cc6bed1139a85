#include "result/accuracy_json.hpp"

#include <cmath>

#include "result/fields.hpp"

namespace trtdyno::result {
namespace {

Json encode_difference(const Difference& found) {
  return {{"name", found.name},
          {"axis", found.axis},
          {"channels", found.axis ? Json(found.channels) : Json()},
          {"passed", found.problem.empty()},
          {"problem", text_or_null(found.problem)},
          {"count", found.count},
          {"max_error", found.max_error},
          {"mean_error", found.mean_error},
          {"relative_error", found.relative_error},
          {"cosine", found.cosine},
          {"reference_max", found.count > 0 ? Json(found.reference_max) : Json()},
          {"nan_count", found.nan_count},
          {"inf_count", found.inf_count},
          {"reference_nan_count", found.reference_nan_count},
          {"reference_inf_count", found.reference_inf_count},
          {"top1_agreement", found.top1_agreement},
          {"top5_agreement", found.top5_agreement},
          {"damage", FieldWriter().write(found.damage)},
          {"worst_sample", text_or_null(found.worst_sample)},
          {"doubt", text_or_null(found.doubt)}};
}

}  // namespace

Json encode(const std::optional<Interval>& interval) {
  return interval ? Json{interval->lo, interval->hi} : Json();
}

Json encode(const Preprocessing& how) {
  return {{"name", how.name},
          {"fit", how.fit},
          {"size", how.size},
          {"resize", how.resize.empty() ? Json() : Json(how.resize)},
          {"crop_rounds_down", how.crop_rounds_down},
          {"filter", how.filter},
          {"pixel_max", how.pixel_max},
          {"mean", how.mean},
          {"deviation", how.deviation},
          {"channels", how.channels},
          {"layout", how.layout},
          {"exif", how.exif},
          {"seed", how.seed}};
}

Json encode(const Accuracy& accuracy) {
  Json json{{"count", accuracy.count},
            {"top1_correct", accuracy.top1_correct},
            {"top5_correct", accuracy.top5_correct},
            {"top1_interval", encode(accuracy.top1_interval)},
            {"top5_interval", encode(accuracy.top5_interval)},
            {"data", accuracy.data},
            {"labels", accuracy.labels},
            {"label_offset", accuracy.label_offset},
            {"classes", accuracy.classes},
            {"skipped", Json::array()}};
  for (const auto& [name, reason] : accuracy.skipped)
    json["skipped"].push_back({{"name", name}, {"reason", reason}});
  for (const ClassAccuracy& one : accuracy.per_class) {
    json["per_class"].push_back({{"index", one.index},
                                 {"name", text_or_null(one.name)},
                                 {"count", one.count},
                                 {"top1_correct", one.top1_correct},
                                 {"top5_correct", one.top5_correct},
                                 {"top1_interval", encode(one.top1_interval)}});
  }
  for (const Prediction& one : accuracy.predictions)
    json["predictions"].push_back({{"name", one.name},
                                   {"label", one.label},
                                   {"rank", one.rank},
                                   {"top5", one.top5},
                                   {"top5_scores", one.top5_scores}});
  return json;
}

Json encode(const TaskResult& task) {
  Json json = FieldWriter().write(task);
  json.erase("predictions");
  return json;
}

Json encode(const TaskComparison& comparison) {
  Json json = FieldWriter().write(comparison);
  for (Json& sample : json.at("most_different")) sample.erase("jpeg");
  return json;
}

Json encode(const AccuracyComparison& comparison) {
  return {{"baseline", comparison.baseline},
          {"candidate", comparison.candidate},
          {"top1_difference", comparison.top1_difference},
          {"top1_difference_interval", encode(comparison.top1_difference_interval)},
          {"top5_difference", comparison.top5_difference},
          {"top5_difference_interval", encode(comparison.top5_difference_interval)},
          {"top1_gained", comparison.top1_gained},
          {"top1_lost", comparison.top1_lost},
          {"top1_agreement", comparison.top1_agreement}};
}

Json encode(const OutputCheck& check) {
  const auto limit = [](double value) { return std::isfinite(value) ? Json(value) : Json(); };
  Json json{{"passed", check.passed},
            {"verdict", text_or_null(check.verdict)},
            {"summary", text_or_null(check.summary)},
            {"reference", check.reference},
            {"precision", check.precision},
            {"limits", FieldWriter().write(check.limits)},
            {"max_relative_error", limit(check.max_relative_error)},
            {"min_cosine", limit(check.min_cosine)},
            {"iterations", check.iterations},
            {"samples", check.samples},
            {"generated", check.generated}};
  for (const Difference& output : check.outputs)
    json["outputs"].push_back(encode_difference(output));
  if (const auto& wrong = check.first_wrong)
    json["first_wrong"] = {{"node", text_or_null(wrong->node)},
                           {"op_type", wrong->op_type},
                           {"tensor", encode_difference(wrong->tensor)}};
  return json;
}

}  // namespace trtdyno::result
