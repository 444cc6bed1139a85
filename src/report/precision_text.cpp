#include "report/precision_text.hpp"

#include <fmt/format.h>

#include <ranges>

#include "report/accuracy_text.hpp"
#include "report/result_text.hpp"
#include "result/document.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kMostKeptRows = 20;
constexpr std::size_t kNodeNameWidth = 48;

std::string describe_counts(const std::map<std::string, std::size_t>& counts) {
  Names parts;
  for (const auto& [type, count] : counts) parts.push_back(fmt::format("{} {}", count, type));
  return join(parts);
}

bool measured_alike(const Result& a, const Result& b) {
  const auto same_shape = [](const TensorInfo& x, const TensorInfo& y) {
    return x.shape == y.shape;
  };
  return a.model.hash == b.model.hash &&
         describe_backend(a.backend) == describe_backend(b.backend) &&
         describe_mode(a) == describe_mode(b) && std::ranges::equal(a.inputs, b.inputs, same_shape);
}

std::optional<Interval> interval_of(const Result& result) {
  return result.latency_ms ? result.latency_ms->median_interval : std::nullopt;
}

}  // namespace

void add_precision(Table& summary, const Precision& precision) {
  if (!precision.chosen.empty())
    summary.add({"best", precision.chosen == "none" ? "the model as it is" : precision.chosen});
  if (!precision.layers.empty()) summary.add({"layers", describe_counts(precision.layers)});
  if (const auto& wider = precision.not_as_asked; !wider.empty())
    summary.add({"not as asked", fmt::format("the engine runs {} in a wider type, such as {} in {}",
                                             plural(wider.size(), "quantised layer"),
                                             shorten(wider.front().node, kNodeNameWidth),
                                             printable(wider.front().precision))});
  if (precision.timing_only)
    summary.add({"timing only", "the 8-bit ranges are invented, so the outputs are meaningless"});
  if (precision.check) {
    summary.add({"verdict", describe_verdict(*precision.check)});
    if (!precision.check->reference.empty()) summary.add({"reference", precision.check->reference});
  }
  if (!precision.conversion) return;
  const Conversion& conversion = *precision.conversion;
  summary.add({"nodes", fmt::format("{}, in a graph of opset {}", describe_counts(conversion.nodes),
                                    conversion.opset)});
  Names shares;
  for (const auto& [type, share] : conversion.mac_share)
    shares.push_back(fmt::format("{:.1f}% {}", 100 * share, printable(type)));
  if (!shares.empty()) summary.add({"multiply-adds", join(shares)});
  Names noisy;
  for (const auto& [node, noise, quantised] : conversion.sensitive | std::views::take(3))
    noisy.push_back(fmt::format("{} {:.1f}%{}", shorten(node, kNodeNameWidth), 100 * noise,
                                quantised ? "" : " (left out)"));
  if (!noisy.empty()) summary.add({"noisiest", join(noisy)});
  if (!conversion.calibration_method.empty()) {
    summary.add(
        {"calibration", conversion.calibration_method +
                            (conversion.calibration_samples
                                 ? " on " + plural(*conversion.calibration_samples, "sample")
                                 : "")});
  }
}

Table kept_table(const std::vector<KeptNode>& kept) {
  std::vector<std::pair<const KeptNode*, std::size_t>> groups;
  for (const KeptNode& node : kept) {
    const auto group = std::ranges::find_if(groups, [&](const auto& entry) {
      return entry.first->reason == node.reason && entry.first->op_type == node.op_type;
    });
    ++(group == groups.end() ? groups.emplace_back(&node, 0) : *group).second;
  }
  Table table("lrl");
  table.add({"stays in", "nodes", "operator", "such as", "because"});
  for (const auto& [node, count] : groups | std::views::take(kMostKeptRows))
    table.add({node->precision, std::to_string(count), node->op_type,
               shorten(node->node, kNodeNameWidth), node->reason});
  if (groups.size() > kMostKeptRows) table.add({"", "", "", "", "and more, which --json lists"});
  return table;
}

void warn_of_results(const std::vector<Result>& results, const Reporter& reporter) {
  if (result::misses_limit(results))
    reporter.warn("limit-not-met", "nothing that was measured meets --latency-limit");
  for (const Result& narrow : results) {
    for (const Result& half : results) {
      const auto ours = interval_of(narrow);
      const auto theirs = interval_of(half);
      if (contains(narrow.precision.requested, "int8") && half.precision.requested == "fp16" &&
          ours && theirs && ours->lo > theirs->hi && measured_alike(narrow, half))
        reporter.warn("int8-slower",
                      "{id:?} is slower than {fp16_id:?}: at this size, quantising costs more than "
                      "it saves; use FP16, or a larger batch",
                      fmt::arg("id", narrow.id), fmt::arg("fp16_id", half.id));
    }
  }
}

std::string describe_rewrites(const std::vector<Rewrite>& rewrites) {
  Names parts;
  for (const auto& [name, count, exact] : rewrites)
    parts.push_back(fmt::format("{} {}{}", printable(name), count, exact ? "" : " (not exact)"));
  return join(parts);
}

}  // namespace trtdyno::report
