#include "tasks/detection/coco_figures.hpp"

#include <bit>

#include "core/parallel.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::tasks {
namespace {

constexpr std::size_t kRecalls = 101;
using Curve = std::array<double, kRecalls>;

/// The best precision at each recall or beyond, from the precision at each right detection.
Curve curve_of(std::vector<double> precisions, std::size_t objects) {
  for (std::size_t at = precisions.size(); at-- > 1;)
    precisions[at - 1] = std::max(precisions[at - 1], precisions[at]);
  Curve curve{};
  for (std::size_t step = 0, at = 0; step < kRecalls; ++step) {
    // NumPy's linspace multiplies too, which decides where a recall is just a hundredth.
    const double recall = static_cast<double>(step) * 0.01;
    while (at < precisions.size() &&
           static_cast<double>(at + 1) / static_cast<double>(objects) < recall)
      ++at;
    curve.at(step) = at < precisions.size() ? precisions[at] : 0;
  }
  return curve;
}

std::array<Curve, kIous> curves_of(const CategoryMatches& category, std::size_t range) {
  std::array<std::vector<double>, kIous> precisions;
  std::array<double, kIous> ignored{};
  double counted = 0;
  for (const Match& match : category.matches) {
    const unsigned right = match.right.at(range);
    const unsigned left_out = match.ignored.at(range);
    if (std::cmp_equal(std::popcount(left_out), kIous)) continue;
    ++counted;
    for (std::size_t step = 0; (right | left_out) >> step != 0; ++step) {
      ignored.at(step) += left_out >> step & 1U;
      if (std::vector<double>& own = precisions.at(step); (right >> step & 1U) != 0)
        own.push_back(static_cast<double>(own.size() + 1) / (counted - ignored.at(step)));
    }
  }
  std::array<Curve, kIous> curves{};
  for (std::size_t step = 0; step < kIous; ++step)
    curves.at(step) = curve_of(std::move(precisions.at(step)), category.objects.at(range));
  return curves;
}

double recall_of(const CategoryMatches& category, std::size_t range, std::size_t most) {
  double right = 0;
  for (const Match& match : category.matches)
    right +=
        match.rank < most && match.right.at(range) != 0 ? std::popcount(match.right.at(range)) : 0;
  return right / static_cast<double>(kIous * category.objects.at(range));
}

Curve mean_curve(std::span<const Curve> curves) {
  Curve mean{};
  for (const Curve& curve : curves) {
    for (std::size_t at = 0; at < kRecalls; ++at) mean.at(at) += curve.at(at);
  }
  for (double& one : mean) one /= static_cast<double>(curves.size());
  return mean;
}

/// Those that its objects allow.
struct CategoryFigures {
  std::map<std::string, double> values;
  std::map<std::string, Curve> curves;
};

CategoryFigures figures_of(const CategoryMatches& category) {
  static const Names sizes{"", "_small", "_medium", "_large"};
  CategoryFigures found;
  for (std::size_t range = 0; range < kAreas; ++range) {
    if (category.objects.at(range) == 0) continue;
    const std::array<Curve, kIous> curves = curves_of(category, range);
    if (range > 0) {
      found.values["ap" + sizes[range]] = stats::mean(mean_curve(curves));
      found.values["ar" + sizes[range]] = recall_of(category, range, kMostOfACategory);
      continue;
    }
    found.curves = {{"ap", mean_curve(curves)}, {"ap50", curves[0]}, {"ap75", curves[5]}};
    for (const auto& [name, curve] : found.curves) found.values[name] = stats::mean(curve);
    for (const std::size_t most : {1U, 10U, 100U})
      found.values["ar" + std::to_string(most)] = recall_of(category, range, most);
  }
  return found;
}

}  // namespace

void add_coco_figures(const std::vector<CategoryMatches>& matches,
                      const std::vector<data::Category>& categories, TaskResult& task) {
  std::vector<CategoryFigures> each(matches.size());
  on_all_cores(each.size(), [&](std::size_t at) { each[at] = figures_of(matches[at]); });
  std::map<std::string, std::vector<double>> values;
  std::map<std::string, std::vector<Curve>> curves;
  for (std::size_t at = 0; at < each.size(); ++at) {
    for (const auto& [name, value] : each[at].values) values[name].push_back(value);
    for (const auto& [name, curve] : each[at].curves) curves[name].push_back(curve);
    if (each[at].values.contains("ap"))
      task.per_class.push_back({categories[at].id, categories[at].name, matches[at].objects.front(),
                                each[at].values.at("ap")});
  }
  for (const char* name : {"ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large", "ar1", "ar10",
                           "ar100", "ar_small", "ar_medium", "ar_large"})
    task.values[name] = values.contains(name) ? stats::mean(values.at(name)) : -1;
  for (const auto& [name, all] : curves)
    std::ranges::copy(mean_curve(all), std::back_inserter(task.precision[name]));
}

}  // namespace trtdyno::tasks
