// COCO's rules for which detections are right.
#pragma once

#include "data/objects/objects.hpp"

namespace trtdyno::tasks {

/// The IoUs from 0.5 to 0.95.
inline constexpr std::size_t kIous = 10;
/// All sizes, and small, medium and large objects.
inline constexpr std::size_t kAreas = 4;
inline constexpr std::size_t kMostOfACategory = 100;

/// What became of one detection. Each number has a bit for each IoU.
struct Match {
  double score = 0;
  /// Its image's place among those scored.
  std::uint32_t image = 0;
  /// Among its image's detections of its category.
  std::uint32_t rank = 0;
  /// For each range of areas. What is neither is a false positive.
  std::array<std::uint16_t, kAreas> right{};
  std::array<std::uint16_t, kAreas> ignored{};
};

struct CategoryMatches {
  /// Best first, and in the order of their images where scores are equal.
  std::vector<Match> matches;
  /// The objects that count, in each range of areas.
  std::array<std::size_t, kAreas> objects{};
  /// The image of each that counts at all.
  std::vector<std::uint32_t> images_of_objects;
};

/// For each category. `found` has a list for each of the images at `places`.
std::vector<CategoryMatches> match_detections(const data::ObjectLabels& labels,
                                              std::span<const std::size_t> places,
                                              const data::ObjectLists& found, bool by_masks);

}  // namespace trtdyno::tasks
