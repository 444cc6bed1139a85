#include "data/objects/mask.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/fail.hpp"

namespace trtdyno::data {
namespace {

/// COCO traces an outline on a grid that is this much finer.
constexpr std::int64_t kFiner = 5;

struct GridPoint {
  std::int64_t x;
  std::int64_t y;
};

/// As C's conversion does, this rounds towards zero.
std::int64_t on_grid(double value) { return static_cast<std::int64_t>(std::trunc(value + 0.5)); }

/// Visits one point for each step along the longer axis, from `from` to `to`. They are the same
/// points in either direction.
template <class Visit>
void trace(GridPoint from, GridPoint to, const Visit& visit) {
  const bool steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (steep) {
    std::swap(from.x, from.y);
    std::swap(to.x, to.y);
  }
  const GridPoint& low = from.x > to.x ? to : from;
  const GridPoint& high = from.x > to.x ? from : to;
  const std::int64_t steps = high.x - low.x;
  const double slope =
      steps == 0 ? 0 : static_cast<double>(high.y - low.y) / static_cast<double>(steps);
  for (std::int64_t step = 0; step <= steps; ++step) {
    const std::int64_t along = from.x > to.x ? steps - step : step;
    const std::int64_t aside =
        on_grid(static_cast<double>(low.y) + slope * static_cast<double>(along));
    visit(steep ? GridPoint{aside, low.x + along} : GridPoint{low.x + along, aside});
  }
}

/// Two edges at one place cancel.
void add_edge(Mask& mask, std::int64_t place) {
  if (!mask.edges.empty() && std::cmp_equal(mask.edges.back(), place)) {
    mask.edges.pop_back();
  } else {
    mask.edges.push_back(static_cast<std::uint32_t>(place));
  }
}

}  // namespace

double Mask::area() const {
  double sum = 0;
  for (std::size_t at = 1; at < edges.size(); at += 2) sum += edges[at] - edges[at - 1];
  return sum;
}

Mask mask_of_runs(std::span<const std::int64_t> runs, std::int64_t pixels) {
  Mask mask;
  std::int64_t place = 0;
  for (const std::int64_t run : runs) {
    if (run < 0 || run > pixels - place) reject("its mask's runs do not fit the image");
    add_edge(mask, place += run);
  }
  if (place != pixels) reject("its mask's runs do not fill the image");
  if (mask.edges.size() % 2 != 0) add_edge(mask, pixels);
  return mask;
}

Mask mask_of_text(std::string_view text, std::int64_t pixels) {
  // A letter holds five bits, lowest first, and a sixth that says whether more follow. From the
  // fourth on, a number is the difference from the run before the last.
  std::vector<std::int64_t> runs;
  std::int64_t value = 0;
  std::int64_t unit = 1;
  for (const char letter : text) {
    const int bits = letter - '0';
    if (bits < 0 || bits > 63 || std::cmp_greater(unit, UINT32_MAX))
      reject("its mask's counts are damaged");
    value += bits % 32 * unit;
    unit *= 32;
    if (bits >= 32) continue;
    runs.push_back(value - (bits >= 16 ? unit : 0) + (runs.size() > 2 ? runs[runs.size() - 2] : 0));
    value = 0;
    unit = 1;
  }
  return mask_of_runs(runs, pixels);
}

Mask mask_of_polygon(std::span<const double> points, std::int64_t width, std::int64_t height) {
  const auto reach = static_cast<double>(4 * (width + height));
  if (points.size() % 2 != 0 ||
      std::ranges::any_of(points, [&](double value) { return !(std::abs(value) <= reach); }))
    reject("its polygon is no list of points in the image");
  const auto corner = [&](std::size_t at) {
    return GridPoint{on_grid(kFiner * points[at % points.size()]),
                     on_grid(kFiner * points[at % points.size() + 1])};
  };
  // Where the outline crosses the middle of a column, the pixels below it change sides.
  std::vector<std::int64_t> crossings;
  std::optional<GridPoint> last;
  const auto visit = [&](GridPoint point) {
    const GridPoint before = std::exchange(last, point).value_or(point);
    const std::int64_t left = (point.x < before.x ? point.x : point.x - 1) - kFiner / 2;
    if (point.x == before.x || left < 0 || left % kFiner != 0 || left / kFiner >= width) return;
    const double row = (static_cast<double>(std::min(point.y, before.y)) + 0.5) / kFiner - 0.5;
    crossings.push_back(
        left / kFiner * height +
        std::clamp<std::int64_t>(static_cast<std::int64_t>(std::ceil(row)), 0, height));
  };
  for (std::size_t at = 0; at < points.size(); at += 2) trace(corner(at), corner(at + 2), visit);

  std::ranges::sort(crossings);
  Mask mask;
  for (const std::int64_t place : crossings) add_edge(mask, place);
  if (mask.edges.size() % 2 != 0) add_edge(mask, width * height);
  return mask;
}

Mask union_of(const Mask& a, const Mask& b) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs;
  for (const Mask* mask : {&a, &b}) {
    for (std::size_t at = 1; at < mask->edges.size(); at += 2)
      runs.emplace_back(mask->edges[at - 1], mask->edges[at]);
  }
  std::ranges::sort(runs);
  Mask both;
  for (const auto& [start, end] : runs) {
    if (both.edges.empty() || start > both.edges.back())
      both.edges.insert(both.edges.end(), {start, end});
    both.edges.back() = std::max(both.edges.back(), end);
  }
  return both;
}

double shared_area(const Mask& a, const Mask& b) {
  double sum = 0;
  for (std::size_t in_a = 1, in_b = 1; in_a < a.edges.size() && in_b < b.edges.size();) {
    const std::uint32_t start = std::max(a.edges[in_a - 1], b.edges[in_b - 1]);
    const std::uint32_t end = std::min(a.edges[in_a], b.edges[in_b]);
    if (end > start) sum += end - start;
    (a.edges[in_a] < b.edges[in_b] ? in_a : in_b) += 2;
  }
  return sum;
}

}  // namespace trtdyno::data
