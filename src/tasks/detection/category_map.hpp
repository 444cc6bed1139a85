#pragma once

#include <set>

#include "data/objects/objects.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::tasks {

/// From a model's classes to the labels' categories.
struct CategoryMap {
  /// For a class that the labels do not have, and for an index that is no class.
  static constexpr std::int32_t kNone = -1;
  static constexpr std::int32_t kInvalid = -2;

  /// For each class, its category's place.
  std::vector<std::int32_t> places;
  std::string source;

  std::int32_t operator[](std::int64_t label) const {
    return label >= 0 && label < std::ssize(places) ? places[static_cast<std::size_t>(label)]
                                                    : kInvalid;
  }
};

/// What is known of a model's classes.
struct ClassEvidence {
  Names names;
  std::optional<std::size_t> count;
  /// Those that it gave.
  std::set<std::int64_t> seen;
  /// Whether its head is known to give categories' ids, as torchvision's do, or to count from 0.
  std::optional<bool> gives_ids;
};

/// By the options, or else by name, or else by the one usual numbering that fits. Rejects a model
/// that none fits, and one that several do.
CategoryMap map_categories(const data::ObjectLabels& labels, const ClassEvidence& model,
                           const LabelOptions& options);

}  // namespace trtdyno::tasks
