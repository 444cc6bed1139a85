#include "report/html/plot.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/table.hpp"

namespace trtdyno::report {
namespace {

constexpr double kWidth = 400;
constexpr double kHeight = 240;
constexpr double kLeft = 62;
constexpr double kRight = kWidth - 22;
constexpr double kTop = 12;
constexpr double kBottom = kHeight - 42;
constexpr double kLineHeight = 13;
constexpr double kLabelWidth = 50;

/// Round numbers, from the last at or below the span to the first at or above it.
std::vector<double> ticks_for(const Axis& axis) {
  Interval span = axis.span;
  if (!(std::abs(span.lo) < 1e100 && std::abs(span.hi) < 1e100 && span.lo <= span.hi))
    span = {0, 1};
  if (span.hi - span.lo <= 1e-6 * std::abs(span.hi) + 1e-12) {
    const double room = std::max(0.01 * std::abs(span.hi), 1e-3);
    span = {span.lo - room, span.hi + room};
  }
  const double rough = (span.hi - span.lo) / 5;
  double step = std::pow(10, std::floor(std::log10(rough)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < rough ? factor : 1;
  if (axis.logarithmic || axis.whole_numbers) step = std::max(std::ceil(step), 1.0);
  std::vector<double> ticks;
  const double first = std::floor(span.lo / step);
  while (ticks.size() < 2 || ticks.back() < span.hi)
    ticks.push_back((first + static_cast<double>(ticks.size())) * step + 0.0);
  return ticks;
}

}  // namespace

Interval span_of(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

Plot::Plot(const Axis& x, const Axis& y) {
  const std::vector<double> xs = ticks_for(x);
  const std::vector<double> ys = ticks_for(y);
  x_ = span_of(xs);
  y_ = span_of(ys);
  for (const double tick : xs)
    body_ += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:.6g}</text>)",
                         across(tick), kBottom + 16, x.logarithmic ? std::pow(10, tick) : tick);
  for (const double tick : ys) {
    body_ += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4:.6g}</text>)",
        kLeft, down(tick), kRight, kLeft - 6, y.logarithmic ? std::pow(10, tick) : tick);
  }
  body_ += fmt::format(
      R"svg(<text x="{}" y="{}" text-anchor="middle">{}</text><text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
      (kLeft + kRight) / 2, kHeight - 6, escape_html(x.label), (kTop + kBottom) / 2,
      escape_html(y.label));
}

double Plot::across(double x) const {
  return kLeft + (kRight - kLeft) * std::clamp((x - x_.lo) / (x_.hi - x_.lo), 0.0, 1.0);
}
double Plot::down(double y) const {
  return kBottom - (kBottom - kTop) * std::clamp((y - y_.lo) / (y_.hi - y_.lo), 0.0, 1.0);
}

std::string Plot::points(std::span<const double> x, std::span<const double> y) const {
  std::string list;
  for (std::size_t at = 0; at < x.size(); ++at)
    list += fmt::format("{:.1f},{:.1f} ", across(x[at]), down(y[at]));
  return list;
}

void Plot::box(Interval x, Interval y, std::string_view kind) {
  body_ += fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                       kind, across(x.lo), down(y.hi), std::max(across(x.hi) - across(x.lo), 1.0),
                       std::max(down(y.lo) - down(y.hi), 1.0));
}

void Plot::line(std::span<const double> x, std::span<const double> y, std::string_view kind) {
  body_ += fmt::format(R"(<polyline class="{}" points="{}"/>)", kind, points(x, y));
}

void Plot::band(std::span<const double> x, std::span<const double> low,
                std::span<const double> high) {
  body_ += fmt::format(
      R"(<polygon class="band" points="{}{}"/>)", points(x, low),
      points(std::vector(x.rbegin(), x.rend()), std::vector(high.rbegin(), high.rend())));
}

void Plot::dot(double x, double y, bool large, std::string_view tip, std::string_view kind) {
  body_ +=
      fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)",
                  kind, across(x), down(y), large ? 5 : 3, escape_html(tip));
  dots_.emplace_back(across(x), down(y));
}

double Plot::room_beside(double x, double y, double direction) const {
  if (across(x) + direction * kLabelWidth > kWidth) return 0;
  double room = 1.5 * kLabelWidth;
  for (const auto& [other_x, other_y] : dots_) {
    const double gap = direction * (other_x - across(x));
    if (gap > 0 && std::abs(other_y - down(y)) < 2 * kLineHeight) room = std::min(room, gap);
  }
  return room;
}

void Plot::label(double x, double y, std::string_view text) {
  const bool leftwards = room_beside(x, y, -1) > room_beside(x, y, 1);
  const double middle = across(x) + (leftwards ? -kLabelWidth : kLabelWidth) / 2;
  double height = std::max(down(y) - 7, kTop);
  const auto is_in_the_way = [&](const auto& other) {
    return std::abs(other.first - middle) < kLabelWidth &&
           std::abs(other.second - height) < kLineHeight;
  };
  const double step = height > kHeight / 3 ? -kLineHeight : kLineHeight;
  while (std::ranges::any_of(labels_, is_in_the_way)) height += step;
  labels_.emplace_back(middle, height);
  body_ += fmt::format(R"(<text class="label" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)",
                       across(x) + (leftwards ? -7 : 7), height, leftwards ? "end" : "start",
                       escape_html(text));
}

std::string Plot::finish(std::string_view title, std::string_view caption) const {
  return fmt::format(
      R"(<figure><h4>{0}</h4><svg viewBox="0 0 {1} {2}" role="img" aria-label="{0}">{3}</svg><figcaption>{4}</figcaption></figure>)",
      escape_html(title), kWidth, kHeight, body_, escape_html(caption));
}

}  // namespace trtdyno::report
