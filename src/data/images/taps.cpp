#include "data/images/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trtdyno::data {
namespace {

double triangle(double distance) { return std::max(0.0, 1 - distance); }

/// Keys' cubic with a = -0.5.
double catmull_rom(double distance) {
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return distance < 2 ? ((2.5 - 0.5 * distance) * distance - 4) * distance + 2 : 0;
}

/// The filter, laid over the source.
struct Kernel {
  double (*shape)(double);
  double scale;    ///< Source pixels for one resized pixel.
  double stretch;  ///< Widens the filter when shrinking, so that every pixel counts.
  double reach;
  int extent;

  double centre(std::int64_t pixel) const { return (static_cast<double>(pixel) + 0.5) * scale; }
  Span under(std::int64_t pixel) const {
    const auto edge = [&](double side) {
      return std::clamp(static_cast<int>(std::floor(centre(pixel) + side + 0.5)), 0, extent);
    };
    return {edge(-reach), edge(reach) - edge(-reach)};
  }
};

Kernel kernel_for(const AxisPlacement& axis, const std::string& filter) {
  const bool cubic = filter == "bicubic";
  const double scale = axis.source.size / static_cast<double>(axis.resized);
  const double stretch = filter.starts_with("opencv") ? 1 : std::max(scale, 1.0);
  return {cubic ? catmull_rom : triangle, scale, stretch, (cubic ? 2 : 1) * stretch,
          axis.source.size};
}

void weigh(const Kernel& kernel, std::int64_t pixel, std::vector<double>& exact,
           std::int32_t* weights) {
  const Span under = kernel.under(pixel);
  exact.clear();
  for (int at = under.start; at < under.end(); ++at)
    exact.push_back(kernel.shape(std::abs(at + 0.5 - kernel.centre(pixel)) / kernel.stretch));
  const double sum = std::accumulate(exact.begin(), exact.end(), 0.0);
  std::ranges::transform(exact, weights, [&](double weight) {
    return static_cast<std::int32_t>(weight / sum * (1U << unsigned{kWeightBits}) +
                                     std::copysign(0.5, weight));
  });
}

}  // namespace

Taps make_taps(const AxisPlacement& axis, const std::string& filter) {
  const Kernel kernel = kernel_for(axis, filter);
  const std::int64_t first = std::max<std::int64_t>(axis.offset, 0);
  const std::int64_t end = std::min(axis.offset + axis.size, axis.resized);
  int width = 0;
  for (std::int64_t pixel = first; pixel < end; ++pixel)
    width = std::max(width, kernel.under(pixel).size);
  const int low = kernel.under(first).start;
  const int high = kernel.under(end - 1).end();

  Taps taps{.covered = {static_cast<int>(first - axis.offset), static_cast<int>(end - first)},
            .read = {axis.source.start + low, high - low},
            .width = static_cast<std::size_t>(width)};
  taps.weights.resize(taps.width * static_cast<std::size_t>(taps.covered.size));
  std::vector<double> exact;
  for (std::int64_t pixel = first; pixel < end; ++pixel) {
    const int own = kernel.under(pixel).start;
    const int start = std::min(own, high - width);
    weigh(kernel, pixel, exact,
          &taps.weights[taps.starts.size() * taps.width + static_cast<std::size_t>(own - start)]);
    taps.starts.push_back(start - low);
  }
  return taps;
}

}  // namespace trtdyno::data
