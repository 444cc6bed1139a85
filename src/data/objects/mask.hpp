// Binary masks as COCO defines them.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace trtdyno::data {

/// Where it turns on and off in turn, counting pixels down each column from the top left.
struct Mask {
  std::vector<std::uint32_t> edges;

  double area() const;
};

/// From the lengths of runs that begin with zeros. Rejects runs that do not sum to `pixels`.
Mask mask_of_runs(std::span<const std::int64_t> runs, std::int64_t pixels);
/// From COCO's text for those lengths.
Mask mask_of_text(std::string_view text, std::int64_t pixels);
/// With the very pixels that COCO's tools give it. `points` are x and y in turn.
Mask mask_of_polygon(std::span<const double> points, std::int64_t width, std::int64_t height);

Mask union_of(const Mask& a, const Mask& b);
double shared_area(const Mask& a, const Mask& b);

}  // namespace trtdyno::data
