#pragma once

#include <mutex>

#include "data/images/image.hpp"
#include "data/sets/dataset.hpp"

namespace trtdyno::data {

/// Images by their paths from one folder.
class ImageSet final : public Dataset {
 public:
  ImageSet(fs::path folder, Names images);

  std::size_t size() const override { return images_.size(); }
  bool holds_images() const override { return true; }
  std::string name_of(std::size_t index) const override { return images_[index]; }
  Names fed_inputs(const std::vector<Port>& inputs) const override;
  fs::path path_of(std::size_t index) const { return folder_ / images_[index]; }
  const Names& names() const { return images_; }
  /// Each image's, from its header. One that cannot be read has a width of 0.
  const std::vector<ImageSize>& sizes(bool turned_by_exif) const;

  Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                const Reporter& reporter) const override;
  Feed feed(const FeedRequest& request, const Reporter& reporter) const override;
  std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const override;

 private:
  void take_own_sizes(Feed& feed, const Preprocessing& how, const std::vector<Port>& inputs) const;

  fs::path folder_;
  Names images_;
  mutable std::mutex mutex_;
  mutable std::map<bool, std::vector<ImageSize>> sizes_;
};

/// A folder of images, or one image.
std::unique_ptr<ImageSet> open_images(const fs::path& path, const Reporter& reporter);

}  // namespace trtdyno::data
