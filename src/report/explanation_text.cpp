#include "report/explanation_text.hpp"

#include <algorithm>
#include <ranges>

#include "core/units.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kExplainedShown = 20;
constexpr std::size_t kNodesWidth = 60;

std::string with_prefix(const std::optional<double>& count) {
  if (!(count > 0)) return "";
  double value = count.value_or(0);
  std::size_t power = 0;
  for (; value >= 1000 && power < 5; ++power) value /= 1000;
  return format_number(value, 3) + std::array{"", " k", " M", " G", " T", " P"}.at(power);
}

std::string percent_of(const std::optional<double>& share) {
  return share ? fmt::format("{:.0f}%", 100 * *share) : "";
}

std::string first_nodes(const Names& nodes) {
  return shorten(nodes.front(), kNodesWidth) +
         (nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "");
}

}  // namespace

double total_of(const Explanation& explanation) {
  double ms = 0;
  for (const ExplainedLayer& layer : explanation.layers) ms += layer.ms;
  return ms;
}

Table explained_layers_table(const Explanation& explanation) {
  std::vector<ExplainedLayer> layers = explanation.layers;
  std::ranges::stable_sort(layers, std::greater(), &ExplainedLayer::ms);
  const double total = total_of(explanation);
  Table table("rrllrrrrl");
  table.add({"ms", "share", "operator", "type", "multiply-adds", "bytes", "of compute",
             "of bandwidth", "nodes"});
  for (const ExplainedLayer& layer : layers | std::views::take(kExplainedShown))
    table.add({format_number(layer.ms, 3), fmt::format("{:.1f}%", 100 * layer.ms / total),
               layer.overhead.empty() ? layer.op_type : layer.overhead, layer.precision,
               with_prefix(layer.multiply_adds), with_prefix(layer.bytes),
               percent_of(layer.compute_share), percent_of(layer.bandwidth_share),
               first_nodes(layer.onnx_nodes.empty() ? Names{layer.name} : layer.onnx_nodes)});
  table.drop_empty_columns();
  return table;
}

std::string describe_explanation(const Explanation& explanation) {
  const DeviceLimits& limits = explanation.limits;
  Names parts;
  if (limits.bytes_per_s) parts.push_back(with_prefix(limits.bytes_per_s) + "B/s");
  for (const auto& [type, rate] : limits.multiply_adds_per_s) {
    const auto has_type = [&, &wanted = type](const ExplainedLayer& layer) {
      return layer.precision.starts_with(wanted);
    };
    if (std::ranges::any_of(explanation.layers, has_type))
      parts.push_back(fmt::format("{} multiply-adds/s in {}", with_prefix(rate), type));
  }
  return fmt::format(
      "The slowest {} of {}. {:.0f}% of the time belongs to ONNX nodes or to named overheads.\nThe "
      "limits, {}: {}.",
      std::min(explanation.layers.size(), kExplainedShown),
      plural(explanation.layers.size(), "layer"),
      std::floor(100 * explanation.attributed_share + 1e-6),
      limits.source == "measured" ? "as measured" : "from the device's properties",
      parts.empty() ? "not known" : join(parts));
}

Names describe_findings(const Result& result) {
  const double total = total_of(result.explanation.value_or(Explanation{}));
  Names sentences;
  for (const Finding& finding : result.findings)
    sentences.push_back(fmt::format(
        "{}, about {} ms ({:.0f}%){}. {}.", finding.kind, format_number(finding.at_stake_ms, 2),
        100 * finding.at_stake_ms / total,
        finding.nodes.empty() ? "" : ", at " + first_nodes(finding.nodes), finding.advice));
  return sentences;
}

Table time_differences_table(const Report& report) {
  Table table("lrrrl");
  table.add({"where the time went", "first ms", "second ms", "change", "nodes"});
  for (const auto& [part, nodes, before, after] :
       report.time_differences | std::views::take(kExplainedShown))
    table.add({part, format_number(before, 3), format_number(after, 3),
               (after < before ? "-" : "+") + format_number(std::abs(after - before), 2),
               nodes.empty() ? "" : first_nodes(nodes)});
  return table;
}

std::string explanation_text(const Result& result) {
  if (!result.explanation) return "";
  std::string text = explained_layers_table(*result.explanation).to_text();
  for (const std::string& line : split(describe_explanation(*result.explanation), "\n"))
    text += "  " + line + "\n";
  text +=
      result.findings.empty() ? "\nNo finding is worth a hundredth of the time.\n" : "\nFindings\n";
  for (int number = 0; const std::string& sentence : describe_findings(result))
    text += fmt::format("  {}. {}\n", ++number, printable(sentence));
  return text;
}

}  // namespace trtdyno::report
