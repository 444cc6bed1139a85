#include "tasks/image_quality.hpp"

#include <array>
#include <cmath>

namespace trtdyno::tasks {
namespace {

constexpr double kWhite = 255;

/// Of a, b, their squares and their product.
using WindowSums = std::array<std::int32_t, 5>;

void add_pixel(WindowSums& sums, std::int32_t a, std::int32_t b, std::int32_t sign) {
  const WindowSums terms{a, b, a * a, b * b, a * b};
  for (std::size_t at = 0; at < sums.size(); ++at) sums.at(at) += sign * terms.at(at);
}

double similarity_in(const WindowSums& sums) {
  constexpr double kCount = kSsimWindow * kSsimWindow;
  constexpr double kMeanFloor = 0.01 * kWhite * 0.01 * kWhite;
  constexpr double kSpreadFloor = 0.03 * kWhite * 0.03 * kWhite;
  const double a = sums[0] / kCount;
  const double b = sums[1] / kCount;
  const double variances = (sums[2] + sums[3] - kCount * (a * a + b * b)) / (kCount - 1);
  const double covariance = (sums[4] - kCount * a * b) / (kCount - 1);
  return (2 * a * b + kMeanFloor) * (2 * covariance + kSpreadFloor) /
         ((a * a + b * b + kMeanFloor) * (variances + kSpreadFloor));
}

/// Over the windows that lie on these columns' sums.
double similarity_along(const std::vector<WindowSums>& columns) {
  constexpr std::size_t kWidth = kSsimWindow;
  double total = 0;
  WindowSums window{};
  for (std::size_t x = 0; x < columns.size(); ++x) {
    for (std::size_t at = 0; at < window.size(); ++at)
      window.at(at) += columns[x].at(at) - (x >= kWidth ? columns[x - kWidth].at(at) : 0);
    if (x + 1 >= kWidth) total += similarity_in(window);
  }
  return total;
}

}  // namespace

double psnr(const data::Image& a, const data::Image& b, std::size_t channels) {
  const std::size_t pixels = static_cast<std::size_t>(a.width) * static_cast<std::size_t>(a.height);
  std::int64_t squares = 0;
  for (std::size_t at = 0; at < pixels * data::kPixelBytes; ++at) {
    const std::int64_t error = a.pixels[at] - b.pixels[at];
    if (at % data::kPixelBytes < channels) squares += error * error;
  }
  return std::min(kMostPsnr,
                  10 * std::log10(kWhite * kWhite * static_cast<double>(pixels * channels) /
                                  static_cast<double>(squares)));
}

double ssim(const data::Image& a, const data::Image& b, std::size_t channels) {
  double total = 0;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    std::vector<WindowSums> columns(static_cast<std::size_t>(a.width));
    const auto add_row = [&](int y, int sign) {
      for (int x = 0; x < a.width; ++x)
        add_pixel(columns[static_cast<std::size_t>(x)], a.at(x, y)[channel], b.at(x, y)[channel],
                  sign);
    };
    for (int y = 0; y < a.height; ++y) {
      add_row(y, 1);
      if (y >= kSsimWindow) add_row(y - kSsimWindow, -1);
      if (y + 1 >= kSsimWindow) total += similarity_along(columns);
    }
  }
  return total / (static_cast<double>(channels) * (a.width - kSsimWindow + 1) *
                  (a.height - kSsimWindow + 1));
}

}  // namespace trtdyno::tasks
