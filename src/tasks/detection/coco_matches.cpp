#include "tasks/detection/coco_matches.hpp"

#include "core/parallel.hpp"

namespace trtdyno::tasks {
namespace {

using data::Object;

constexpr std::uint16_t kEveryIou = (1U << kIous) - 1;

bool is_outside(double area, std::size_t range) {
  constexpr std::array<std::pair<double, double>, kAreas> kRanges{
      {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};
  return area < kRanges.at(range).first || area > kRanges.at(range).second;
}

bool is_ignored(const Object& object, std::size_t range) {
  return object.is_crowd || is_outside(object.area, range);
}

/// To the last bit as NumPy's linspace gives it, since an IoU can be just that.
double iou_at(std::size_t step) {
  const volatile double rise = static_cast<double>(step) * ((0.95 - 0.5) / (kIous - 1));
  return step + 1 == kIous ? 0.95 : rise + 0.5;
}

/// Against a crowd, it is the share of the detection that lies in it.
double overlap(const Object& found, const Object& object, bool by_masks) {
  const auto along = [&](std::size_t axis) {
    return std::max(0.0, std::min(found.box.at(axis) + found.box.at(axis + 2),
                                  object.box.at(axis) + object.box.at(axis + 2)) -
                             std::max(found.box.at(axis), object.box.at(axis)));
  };
  const auto area = [&](const Object& one) {
    return by_masks ? one.mask.area() : one.box[2] * one.box[3];
  };
  const double shared = by_masks ? data::shared_area(found.mask, object.mask) : along(0) * along(1);
  if (shared <= 0) return 0;
  return shared / (object.is_crowd ? area(found) : area(found) + area(object) - shared);
}

/// One image's objects of one category, which its detections take, best first.
class Matcher {
 public:
  explicit Matcher(std::span<const Object* const> objects)
      : objects_(objects), taken_(objects.size()) {}

  void match(const Object& found, bool by_masks, Match& match) {
    near_.clear();
    for (std::size_t at = 0; at < objects_.size(); ++at) {
      if (const double iou = overlap(found, *objects_[at], by_masks); iou >= iou_at(0))
        near_.emplace_back(at, iou);
    }
    for (std::size_t range = 0; range < kAreas; ++range) {
      for (std::size_t step = 0; !near_.empty() && step < kIous; ++step)
        take_best(range, step, match);
      if (is_outside(found.area, range))
        match.ignored.at(range) = kEveryIou & static_cast<std::uint16_t>(~match.right.at(range));
    }
  }

 private:
  /// An object that counts comes before any that does not. Of equal ones, the last wins.
  void take_best(std::size_t range, std::size_t step, Match& match) {
    const auto bit = static_cast<std::uint16_t>(1U << step);
    std::optional<std::size_t> best;
    std::pair<bool, double> merit;
    for (const auto& [at, iou] : near_) {
      const std::pair own(!is_ignored(*objects_[at], range), iou);
      if (iou < iou_at(step) || ((taken_[at].at(range) & bit) != 0 && !objects_[at]->is_crowd) ||
          own < merit)
        continue;
      best = at;
      merit = own;
    }
    if (!best) return;
    taken_[*best].at(range) |= bit;
    (merit.first ? match.right : match.ignored).at(range) |= bit;
  }

  std::span<const Object* const> objects_;
  std::vector<std::array<std::uint16_t, kAreas>> taken_;
  std::vector<std::pair<std::size_t, double>> near_;
};

/// A category's objects or detections, with their images, in order.
struct Members {
  std::vector<const Object*> objects;
  std::vector<std::uint32_t> images;

  std::size_t next = 0;

  /// The images must be asked for in order.
  std::span<const Object*> take(std::uint32_t image) {
    while (next < images.size() && images[next] < image) ++next;
    const std::size_t first = next;
    while (next < images.size() && images[next] == image) ++next;
    return std::span(objects).subspan(first, next - first);
  }
};

void add_members(const std::vector<Object>& objects, std::size_t image,
                 std::vector<Members>& categories) {
  for (const Object& object : objects) {
    Members& members = categories[static_cast<std::size_t>(object.category)];
    members.objects.push_back(&object);
    members.images.push_back(static_cast<std::uint32_t>(image));
  }
}

CategoryMatches match_category(Members& labelled, Members& found, bool by_masks) {
  CategoryMatches all;
  for (std::size_t at = 0; at < labelled.objects.size(); ++at) {
    for (std::size_t range = 0; range < kAreas; ++range)
      all.objects.at(range) += is_ignored(*labelled.objects[at], range) ? 0U : 1U;
    if (!is_ignored(*labelled.objects[at], 0)) all.images_of_objects.push_back(labelled.images[at]);
  }
  for (std::size_t at = 0; all.objects.front() > 0 && at < found.images.size();) {
    const std::uint32_t image = found.images[at];
    const std::span<const Object*> own = found.take(image);
    // They lie in one list, so their addresses keep the order of equal scores.
    std::ranges::sort(own, {}, [](const Object* one) { return std::pair(-one->score, one); });
    Matcher matcher(labelled.take(image));
    for (std::uint32_t rank = 0; rank < std::min(own.size(), kMostOfACategory); ++rank)
      matcher.match(*own[rank], by_masks,
                    all.matches.emplace_back(Match{own[rank]->score, image, rank}));
    at += own.size();
  }
  std::ranges::stable_sort(all.matches, std::greater(), &Match::score);
  return all;
}

}  // namespace

std::vector<CategoryMatches> match_detections(const data::ObjectLabels& labels,
                                              std::span<const std::size_t> places,
                                              const data::ObjectLists& found, bool by_masks) {
  const std::size_t count = labels.categories.size();
  std::vector<Members> labelled(count);
  std::vector<Members> detected(count);
  for (std::size_t image = 0; image < places.size(); ++image) {
    add_members(labels.objects[places[image]], image, labelled);
    add_members(found[image], image, detected);
  }
  std::vector<CategoryMatches> matches(count);
  on_all_cores(count, [&](std::size_t at) {
    matches[at] = match_category(labelled[at], detected[at], by_masks);
  });
  return matches;
}

}  // namespace trtdyno::tasks
