// A resample gives each image a weight, and leaves the matches and their order as they are.
#include <Eigen/Core>

#include "core/parallel.hpp"
#include "stats/bootstrap.hpp"
#include "tasks/detection/coco_figures.hpp"

namespace trtdyno::tasks {
namespace {

/// So many resamples go through the matches side by side.
constexpr std::size_t kLanes = 20;
static_assert(stats::kResamples % kLanes == 0);
using Lanes = Eigen::Array<float, kLanes, 1>;

/// What resampling needs of a category. Most detections are wrong at every IoU.
struct CompactMatches {
  struct Event {
    std::size_t place;
    std::uint16_t right;
    std::uint16_t ignored;
  };

  std::vector<std::uint32_t> images;
  std::vector<Event> events;
};

CompactMatches compact(const CategoryMatches& category) {
  CompactMatches kept;
  for (const Match& match : category.matches) {
    if (match.right.front() != 0 || match.ignored.front() != 0)
      kept.events.push_back({kept.images.size(), match.right.front(), match.ignored.front()});
    kept.images.push_back(match.image);
  }
  return kept;
}

class Resampler {
 public:
  Resampler(std::size_t images, std::size_t first) : weights_(images) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::vector<float> own = stats::resample_weights(images, first + lane);
      for (std::size_t image = 0; image < images; ++image)
        weights_[image][static_cast<Eigen::Index>(lane)] = own[image];
    }
  }

  /// A category counts in the resamples that drew any of its objects.
  void add(const CategoryMatches& category, const CompactMatches& matches) {
    Lanes objects = Lanes::Zero();
    for (const std::uint32_t image : category.images_of_objects) objects += weights_[image];
    categories_ += objects.min(1);
    counted_.clear();
    Lanes sum = Lanes::Zero();
    for (std::size_t at = 0; const CompactMatches::Event& event : matches.events) {
      for (; at <= event.place; ++at) sum += weights_[matches.images[at]];
      counted_.push_back(sum);
    }
    for (std::size_t step = 0; step < kIous; ++step)
      sum_ += area_at(matches, 1U << step, 100 / objects.max(1));
  }

  Lanes ap() const { return sum_ / (categories_ * kIous * 101); }

 private:
  /// The sum of the best precision at each of the 101 recalls. One object is so many `hundredths`.
  Lanes area_at(const CompactMatches& matches, unsigned bit, const Lanes& hundredths) {
    points_.clear();
    Lanes right = Lanes::Zero();
    Lanes ignored = Lanes::Zero();
    for (std::size_t at = 0; at < matches.events.size(); ++at) {
      const CompactMatches::Event& event = matches.events[at];
      if ((event.ignored & bit) != 0) ignored += weights_[matches.images[event.place]];
      if ((event.right & bit) == 0) continue;
      right += weights_[matches.images[event.place]];
      points_.push_back({right / (counted_[at] - ignored).max(1),
                         (right * hundredths + 1e-4F).cast<int>().cast<float>() + right.min(1)});
    }
    Lanes best = Lanes::Zero();
    Lanes area = Lanes::Zero();
    for (std::size_t at = points_.size(); at-- > 0;) {
      const Lanes better = best.max(points_[at].precision);
      area += (better - best) * points_[at].recalls;
      best = better;
    }
    return area;
  }

  struct Point {
    Lanes precision;
    /// How many of the 101 it has reached.
    Lanes recalls;
  };

  std::vector<Lanes> weights_;
  Lanes sum_ = Lanes::Zero();
  Lanes categories_ = Lanes::Zero();
  /// The weight of the detections up to each event.
  std::vector<Lanes> counted_;
  std::vector<Point> points_;
};

}  // namespace

std::vector<double> resample_ap(const std::vector<CategoryMatches>& matches, std::size_t images) {
  std::vector<CompactMatches> compacted;
  std::ranges::transform(matches, std::back_inserter(compacted), compact);
  std::vector<double> values(stats::kResamples);
  on_all_cores(stats::kResamples / kLanes, [&](std::size_t group) {
    Resampler resampler(images, group * kLanes);
    for (std::size_t at = 0; at < matches.size(); ++at) resampler.add(matches[at], compacted[at]);
    std::ranges::copy(resampler.ap(), &values[group * kLanes]);
  });
  return values;
}

}  // namespace trtdyno::tasks
