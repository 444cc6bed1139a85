#include "core/fail.hpp"
#include "core/system.hpp"
#include "data/images/image_input.hpp"
#include "data/images/preprocessor.hpp"
#include "data/sets/dataset.hpp"
#include "data/sets/image_files.hpp"
#include "data/sets/prefetcher.hpp"

namespace trtdyno::data {
namespace {

Span enclose(const Span& a, const Span& b) {
  const int start = std::min(a.start, b.start);
  return {start, std::max(a.end(), b.end()) - start};
}

/// One thread's decoder. An image is decoded once for all the feeds that turn it alike.
class ImageReader {
 public:
  explicit ImageReader(const std::vector<Feed>& feeds) {
    for (const Feed& feed : feeds)
      preprocessors_.emplace_back(feed.preprocessing.value_or(Preprocessing{}),
                                  feed.inputs.front().dtype);
  }

  void read(const fs::path& path, Sample& sample) {
    while (sample.tensors.size() < preprocessors_.size())
      sample.tensors.push_back({preprocessors_[sample.tensors.size()].make_tensor()});
    sample.problem.clear();
    try {
      const Bytes file = read_file(path);
      for (const bool exif : {false, true}) {
        if (std::ranges::count(preprocessors_, exif, &Preprocessor::turns_by_exif) > 0)
          decode(file.view(), exif, sample);
      }
    } catch (const InputError& error) {
      sample.problem = error.what();
    }
  }

 private:
  void decode(ByteView file, bool exif, Sample& sample) {
    const auto plan = [&](int width, int height) {
      std::optional<Box> all;
      for (Preprocessor& preprocessor : preprocessors_) {
        if (preprocessor.turns_by_exif() != exif) continue;
        const Box box = preprocessor.plan(width, height, sample.index);
        all = all ? Box{enclose(all->x, box.x), enclose(all->y, box.y)} : box;
      }
      return all.value_or(Box{});
    };
    decode_image(file, exif, plan, image_);
    for (std::size_t feed = 0; feed < preprocessors_.size(); ++feed) {
      if (preprocessors_[feed].turns_by_exif() == exif)
        preprocessors_[feed].write(image_, sample.tensors[feed].front());
    }
  }

  std::vector<Preprocessor> preprocessors_;
  Image image_;
};

class ImageSet final : public Dataset {
 public:
  ImageSet(const fs::path& path, const Reporter& reporter)
      : folder_(is_folder(path) ? path : path.parent_path()),
        images_(is_folder(path) ? find_images(path, reporter) : Names{path.filename()}) {
    if (images_.empty())
      reject("{} holds no images; give a folder of JPEG or PNG files", quote(folder_.string()));
  }

  std::size_t size() const override { return images_.size(); }
  bool holds_images() const override { return true; }
  std::string name_of(std::size_t index) const override { return images_[index]; }

  Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                const Reporter& reporter) const override {
    return label_images(images_, options, classes, feed.classes, reporter);
  }

  Feed feed(const FeedRequest& request, const Reporter& reporter) const override {
    const ImageOptions& options = request.options.images;
    Port input = find_image_input(request.sized);
    Preprocessing how = settle_preprocessing(
        base_preprocessing(options.preprocess, request.hints, reporter), options, input);
    if (how.fit == "random-crop") how.seed = request.options.inputs.seed;
    const bool batched = input.shape.size() == 4;
    return {.inputs = {input.info()},
            .batch = batched ? input.shape.front() : 1,
            .preprocessing = how,
            .whole = batched ? Names() : Names{input.name},
            .classes = request.hints.classes,
            .skips_unreadable = options.skip_unreadable};
  }

  std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const override {
    const std::size_t count = places.size();
    const std::size_t threads = std::min(static_cast<std::size_t>(usable_cores()), count);
    const SampleMaker maker = [this, places, reader = ImageReader(feeds)](std::size_t position,
                                                                          Sample& sample) mutable {
      sample.index = places[position];
      reader.read(folder_ / images_[sample.index], sample);
    };
    // The next batch is decoded while one runs.
    const auto batch = static_cast<std::size_t>(std::ranges::max(feeds, {}, &Feed::batch).batch);
    return prefetch(std::vector(threads, maker), count, batch + 2 * threads);
  }

 private:
  fs::path folder_;
  Names images_;
};

}  // namespace

std::unique_ptr<Dataset> open_images(const fs::path& path, const Reporter& reporter) {
  return std::make_unique<ImageSet>(path, reporter);
}

}  // namespace trtdyno::data
