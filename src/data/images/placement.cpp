#include "data/images/placement.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/hash.hpp"

namespace trtdyno::data {
namespace {

// The defaults of torchvision's RandomResizedCrop.
constexpr double kLeastArea = 0.08;
constexpr double kWidestAspect = 4.0 / 3;
constexpr int kCropAttempts = 10;

/// Halves go to the even neighbour, as in Python.
int nearest(double value) { return static_cast<int>(std::nearbyint(value)); }

void centre(AxisPlacement& axis, std::int64_t resized, bool rounds_down) {
  axis.resized = std::max<std::int64_t>(resized, 1);
  const std::int64_t spare = axis.resized - axis.size;
  axis.offset = spare < 0 || rounds_down ? spare / 2 : std::llrint(static_cast<double>(spare) / 2);
}

void crop_centre(Placement& placed, const Preprocessing& how) {
  const int shorter = std::min(placed.x.source.size, placed.y.source.size);
  const auto resized = [&](const AxisPlacement& axis, std::int64_t given) {
    return how.resize.size() == 2 ? given : given * axis.source.size / shorter;
  };
  centre(placed.y, resized(placed.y, how.resize.front()), how.crop_rounds_down);
  centre(placed.x, resized(placed.x, how.resize.back()), how.crop_rounds_down);
  // Where transformers has to pad instead, the extra pixel goes to the near side.
  for (AxisPlacement* axis : {&placed.x, &placed.y}) {
    if (how.crop_rounds_down && axis->resized < axis->size)
      axis->offset -= (axis->size - axis->resized) % 2;
  }
}

void crop_then_resize(Placement& placed, const Preprocessing& how) {
  const int shorter = std::min(placed.x.source.size, placed.y.source.size);
  for (const auto& [axis, whole] :
       {std::pair{&placed.y, how.resize.front()}, {&placed.x, how.resize.back()}}) {
    const int kept = std::clamp(static_cast<int>(axis->size / static_cast<double>(whole) * shorter),
                                1, axis->source.size);
    axis->source = {(axis->source.size - kept) / 2, kept};
  }
}

void letterbox(Placement& placed, bool centred) {
  const double scale = std::min(static_cast<double>(placed.x.size) / placed.x.source.size,
                                static_cast<double>(placed.y.size) / placed.y.source.size);
  for (AxisPlacement* axis : {&placed.x, &placed.y}) {
    const double side = axis->source.size * scale;
    centre(*axis, centred ? nearest(side) : static_cast<int>(side), true);
    if (!centred) axis->offset = 0;
  }
}

void crop_at_random(Placement& placed, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  // The standard's distributions differ between libraries.
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random() >> 11U), -53); };
  const int width = placed.x.source.size;
  const int height = placed.y.source.size;
  placed.mirrored = uniform() < 0.5;
  for (int attempt = 0; attempt < kCropAttempts; ++attempt) {
    const double area = (kLeastArea + (1 - kLeastArea) * uniform()) * width * height;
    const double aspect = std::pow(kWidestAspect, 2 * uniform() - 1);
    const int across = nearest(std::sqrt(area * aspect));
    const int down = nearest(std::sqrt(area / aspect));
    if (across < 1 || across > width || down < 1 || down > height) continue;
    placed.x.source = {static_cast<int>(uniform() * (width - across + 1)), across};
    placed.y.source = {static_cast<int>(uniform() * (height - down + 1)), down};
    return;
  }
  const int longest = nearest(std::min(width, height) * kWidestAspect);
  for (Span* span : {&placed.x.source, &placed.y.source})
    *span = {std::max(0, span->size - longest) / 2, std::min(span->size, longest)};
}

}  // namespace

Shape own_size(const Preprocessing& how, int width, int height) {
  if (how.resize.size() < 2 || how.resize[0] == 0) return {height, width};
  const double shorter = std::min(width, height);
  const double longer = std::max(width, height);
  const auto most = static_cast<double>(how.resize[1]);
  auto exact = static_cast<double>(how.resize[0]);
  if (most > 0 && longer / shorter * exact > most) exact = most * shorter / longer;
  const int side = nearest(exact);
  Shape size{side, static_cast<std::int64_t>(side == shorter ? longer : exact * longer / shorter)};
  const std::int64_t step = how.resize.size() > 2 ? std::max<std::int64_t>(how.resize[2], 1) : 1;
  for (std::int64_t& extent : size) extent = std::max(extent - extent % step, step);
  if (width < height) std::swap(size[0], size[1]);
  return size;
}

Geometry geometry_of(const Placement& placed, int width, int height) {
  const auto scale = [](const AxisPlacement& axis) {
    return static_cast<double>(axis.resized) / axis.source.size;
  };
  const auto offset = [&](const AxisPlacement& axis) {
    return static_cast<double>(-axis.offset) - axis.source.start * scale(axis);
  };
  return {width,           height,          placed.x.size,    placed.y.size,
          scale(placed.x), scale(placed.y), offset(placed.x), offset(placed.y)};
}

Placement place(const Preprocessing& how, int width, int height, std::size_t index) {
  const auto stretched = [](int from, std::int64_t to) {
    return AxisPlacement{{0, from}, to, 0, static_cast<int>(to)};
  };
  const Shape size = how.size.empty() ? own_size(how, width, height) : how.size;
  Placement placed{stretched(width, size.back()), stretched(height, size.front())};
  if (how.fit == "own-size" && !how.size.empty()) {
    centre(placed.x, width, true);
    centre(placed.y, height, true);
  }
  if (how.fit == "crop-resize") crop_then_resize(placed, how);
  if (how.fit == "center-crop") crop_centre(placed, how);
  if (how.fit == "letterbox" || how.fit == "top-left") letterbox(placed, how.fit == "letterbox");
  if (how.fit == "random-crop")
    crop_at_random(placed, seeded_hash(std::to_string(index), how.seed.value_or(0)));
  return placed;
}

}  // namespace trtdyno::data
