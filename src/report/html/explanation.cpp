#include "report/html/explanation.hpp"

#include <algorithm>
#include <cmath>

#include "core/hash.hpp"
#include "core/units.hpp"
#include "explain/attribution.hpp"
#include "report/explanation_text.hpp"
#include "report/html/plot.hpp"
#include "report/table.hpp"

namespace trtdyno::report {
namespace {

/// One of the style's classes, which is also its word in the legend.
std::string colour_of(const ExplainedLayer& layer) {
  if (!layer.overhead.empty()) return "overhead";
  const std::string type = explaining::operand_type(layer);
  if (type == "float32") return "fp32";
  if (type.ends_with("float16")) return "half";
  return contains(type, "8") || contains(type, "4_") || type == "int4" ? "quantised" : "other";
}

std::string title_of(const ExplainedLayer& layer) {
  return fmt::format("{} ms {} {}", format_number(layer.ms, 3),
                     layer.overhead.empty() ? layer.op_type : layer.overhead,
                     shorten(layer.onnx_nodes.empty() ? layer.name : layer.onnx_nodes.front(), 70));
}

std::string roofline(const Explanation& explanation) {
  struct Dot {
    double intensity;
    double rate;
    const ExplainedLayer* layer;
  };
  std::vector<Dot> dots;
  Axis x{"multiply-adds for a byte", {HUGE_VAL, -HUGE_VAL}, true};
  Axis y{"G multiply-adds a second", x.span, true};
  const auto take_in = [](Axis& axis, double value) {
    axis.span = {std::min(axis.span.lo, value), std::max(axis.span.hi, value)};
  };
  for (const ExplainedLayer& layer : explanation.layers) {
    if (!(layer.multiply_adds > 0 && layer.bytes > 0 && layer.ms > 0)) continue;
    const double work = layer.multiply_adds.value_or(0);
    const Dot& dot = dots.emplace_back(
        Dot{std::log10(work / layer.bytes.value_or(1)), std::log10(work / layer.ms / 1e6), &layer});
    take_in(x, dot.intensity);
    take_in(y, dot.rate);
  }
  if (dots.empty() || !explanation.limits.bytes_per_s) return "";
  const double slope = std::log10(*explanation.limits.bytes_per_s / 1e9);
  std::map<std::string, double> roofs;
  for (const auto& [type, rate] : explanation.limits.multiply_adds_per_s) {
    if (std::ranges::none_of(dots, [&, &wanted = type](const Dot& dot) {
          return dot.layer->precision.starts_with(wanted);
        }))
      continue;
    take_in(y, roofs[type] = std::log10(rate / 1e9));
    take_in(x, roofs[type] - slope + 0.3);
  }
  Plot plot(x, y);
  const double left = std::max(plot.x_span().lo, plot.y_span().lo - slope);
  for (const auto& [type, roof] : roofs) {
    const double start = std::min(left, roof - slope);
    plot.line(std::array{start, roof - slope, plot.x_span().hi},
              std::array{start + slope, roof, roof}, "limit");
    plot.label(plot.x_span().hi, roof, type);
  }
  const double longest = std::ranges::max(explanation.layers, {}, &ExplainedLayer::ms).ms;
  for (const auto& [intensity, rate, layer] : dots)
    plot.dot(intensity, rate, layer->ms > longest / 3, title_of(*layer), colour_of(*layer));
  return plot.finish("Roofline",
                     "Each dot is a layer, and the slowest are large. The dashed line is the "
                     "device's limit: bandwidth on the slope, compute on the flat.");
}

/// The whole run from left to right. Each layer of any width leads to its row.
std::string time_strip(const Explanation& explanation, const std::string& anchor) {
  const std::vector<ExplainedLayer>& layers = explanation.layers;
  const double total = total_of(explanation);
  std::string boxes;
  double at = 0;
  for (std::size_t place = 0; place < layers.size(); ++place) {
    const double width = 1000 * layers[place].ms / total;
    boxes += fmt::format(
        R"(<a href="#{}-{}"><rect class="{}" x="{:.2f}" width="{:.2f}" height="30"><title>{}</title></rect></a>)",
        anchor, place, colour_of(layers[place]), at, width > 3 ? width - 1 : width,
        escape_html(title_of(layers[place])));
    at += width;
  }
  return R"(<svg class="strip" viewBox="0 0 1000 30" preserveAspectRatio="none" role="img" aria-label="The run's time by layer">)" +
         boxes + "</svg>";
}

/// A row for each layer, so that 2,000 of them scroll, and the browser can search them.
std::string layer_graph(const std::vector<ExplainedLayer>& layers, const std::string& anchor) {
  constexpr double kRow = 18;
  constexpr double kEdges = 70;
  constexpr double kBars = 130;
  const double longest = std::ranges::max(layers, {}, &ExplainedLayer::ms).ms;
  std::string body;
  for (std::size_t place = 0; place < layers.size(); ++place) {
    const ExplainedLayer& layer = layers[place];
    const double middle = kRow * (static_cast<double>(place) + 0.5);
    for (const std::size_t input : layer.inputs) {
      const double from = kRow * (static_cast<double>(input) + 0.5);
      const double bend =
          kEdges -
          std::min(1.3 * kEdges, 8 + 14 * std::log2(std::max(std::abs(middle - from) / kRow, 1.0)));
      body += fmt::format(R"(<path class="edge" d="M{0} {1}C{2:.0f} {1} {2:.0f} {3} {0} {3}"/>)",
                          kEdges, from, bend, middle);
    }
    body += fmt::format(
        R"(<rect id="{}-{}" class="{}" x="{}" y="{}" width="{:.1f}" height="12"/><text x="{}" y="{}">{}</text>)",
        anchor, place, colour_of(layer), kEdges, middle - 6,
        std::max(2.0, kBars * layer.ms / longest), kEdges + kBars + 8, middle + 4,
        escape_html(title_of(layer)));
  }
  return fmt::format(
      R"(<div class="graph" tabindex="0"><svg width="900" height="{}" role="img" aria-label="The engine's layers">{}</svg></div>)",
      kRow * static_cast<double>(layers.size()), body);
}

std::string legend_of(const std::vector<ExplainedLayer>& layers) {
  std::string legend;
  for (const auto& [colour, words] : {std::pair{"fp32", "FP32"},
                                      {"half", "16 bits"},
                                      {"quantised", "8 bits or fewer"},
                                      {"overhead", "overhead"},
                                      {"other", "another type"}}) {
    if (std::ranges::count(layers, std::string(colour), colour_of) > 0)
      legend += fmt::format(R"(<span class="key"><i class="{}"></i>{}</span>)", colour, words);
  }
  return "<p class=small>" + legend + "</p>";
}

}  // namespace

std::string explanation_html(const Result& result) {
  if (!result.explanation || result.explanation->layers.empty()) return "";
  const Explanation& explanation = *result.explanation;
  const std::string anchor = "layer-" + content_hash({as_bytes(result.id)}).substr(0, 6);
  std::string findings;
  for (const std::string& sentence : describe_findings(result))
    findings += "<li>" + escape_html(sentence) + "</li>";
  return fmt::format(
      R"(<ol class="findings">{}</ol>{}<p class=small>{}</p>{}<div class=charts>{}</div><h4>The engine's graph</h4>)"
      "<p class=small>In the order of running, and as wide as their time. A click on the strip "
      "leads to the layer.</p>{}{}",
      findings, explained_layers_table(explanation).to_html(),
      escape_html(join(split(describe_explanation(explanation), "\n"), " ")),
      legend_of(explanation.layers), roofline(explanation), time_strip(explanation, anchor),
      layer_graph(explanation.layers, anchor));
}

}  // namespace trtdyno::report
