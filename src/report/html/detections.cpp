#include "report/html/detections.hpp"

#include "report/html/plot.hpp"
#include "report/task_text.hpp"

namespace trtdyno::report {
namespace {

std::string precision_chart(const TaskResult& task) {
  Plot plot({"recall", {0, 1}}, {"precision", {0, 1}});
  for (const auto& [name, kind] :
       {std::pair{"ap50", "limit"}, {"ap75", "thread"}, {"ap", "line"}}) {
    if (!task.precision.contains(name) || task.precision.at(name).size() < 2) return "";
    std::vector<double> precision = task.precision.at(name);
    std::vector<double> recall;
    for (double& one : precision) {
      one = std::clamp(one, 0.0, 1.0);
      recall.push_back(static_cast<double>(recall.size()) /
                       static_cast<double>(precision.size() - 1));
    }
    plot.line(recall, precision, kind);
  }
  return "<div class=charts>" +
         plot.finish("Precision and recall",
                     "The mean over the classes: dashed at an IoU of 0.5, faint at 0.75, and solid "
                     "over all ten.") +
         "</div>";
}

std::string draw_boxes(const std::vector<NamedBox>& boxes, const char* kind) {
  std::string svg;
  for (const auto& [box, name, score] : boxes) {
    if (box.size() == 4)
      svg += fmt::format(
          R"(<rect class={} x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{} {:.2f}</title></rect>)",
          kind, box[0], box[1], std::max(box[2], 0.0), std::max(box[3], 0.0), escape_html(name),
          score);
  }
  return svg;
}

}  // namespace

std::string task_charts(const Result& result) {
  if (!result.task) return "";
  return precision_chart(*result.task) +
         (result.task->per_class.empty() ? "" : class_scores_table(*result.task).to_html());
}

std::string differing_images(const TaskComparison& comparison) {
  std::string figures;
  for (const DifferingSample& sample : comparison.most_different) {
    if (sample.width <= 0 || sample.height <= 0) continue;
    const std::string picture =
        sample.jpeg.empty()
            ? ""
            : fmt::format(
                  R"(<image href="data:image/jpeg;base64,{}" width="{}" height="{}" preserveAspectRatio="none"/>)",
                  escape_html(sample.jpeg), sample.width, sample.height);
    figures += fmt::format(
        R"(<figure><svg class=boxes viewBox="0 0 {} {}" role=img aria-label="{}">{}{}{}</svg><figcaption>{}: {} against {}</figcaption></figure>)",
        sample.width, sample.height, escape_html(sample.name), picture,
        draw_boxes(sample.baseline, "old"), draw_boxes(sample.candidate, "new"),
        escape_html(sample.name), plural(sample.candidate.size(), "detection"),
        sample.baseline.size());
  }
  if (figures.empty()) return "";
  return fmt::format(
      "<h3>Where {0} differs most from {1}</h3><p class=small>Solid blue boxes are {1}'s, and "
      "dashed orange ones are {0}'s. "
      "Each has a score of at least 0.25; point at one for its class.</p><div "
      "class=charts>{2}</div>",
      escape_html(comparison.candidate), escape_html(comparison.baseline), figures);
}

}  // namespace trtdyno::report
