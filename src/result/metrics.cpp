#include "result/metrics.hpp"

#include <array>

#include "core/signature.hpp"

namespace trtdyno::result {
namespace {

constexpr std::size_t kFewestToVouch = 30;

constexpr auto kMetrics = std::to_array<MetricTraits>({
    {"accuracy", "top-1", 100, "points", "top1_points"},
    {"macro_f1", "macro F1"},
    {"ap", "AP", 100, "points", "ap_points"},
    {"miou", "mIoU", 100, "points", "miou_points"},
    {"pixel_accuracy", "pixel accuracy"},
    {"spearman", "Spearman", 100, "points", "spearman_points"},
    {"pearson", "Pearson"},
    {"psnr", "PSNR", 1, "dB", "psnr_db"},
    {"ssim", "SSIM", 1, ""},
});

}  // namespace

MetricTraits metric_named(std::string_view name) {
  const MetricTraits* const known = find_named(kMetrics, name);
  return known != nullptr ? *known : MetricTraits{name, name, 1, "", name};
}

std::optional<MetricTraits> metric_of_budget(std::string_view budget) {
  const auto* const found = std::ranges::find(kMetrics, budget, &MetricTraits::budget);
  return found == kMetrics.end() || budget.empty() ? std::nullopt : std::optional(*found);
}

double drop_of(const std::string& metric, double difference) {
  // One sample of a hundred is one point, and not a hair more.
  const double drop = 0 - metric_named(metric).scale * difference;
  return metric == "custom" ? drop : std::round(drop * 1e10) / 1e10;
}

std::optional<Interval> drop_interval(const TaskComparison& comparison) {
  const auto& ends = comparison.difference_interval;
  if (!ends) return std::nullopt;
  return Interval{drop_of(comparison.metric, ends->hi), drop_of(comparison.metric, ends->lo)};
}

bool vouches(const Interval& loss, double budget, const TaskResult& task) {
  return loss.hi <= budget && (task.metric == "accuracy" || task.count >= kFewestToVouch);
}

}  // namespace trtdyno::result
