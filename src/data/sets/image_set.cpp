#include "data/sets/image_set.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "data/images/image_input.hpp"
#include "data/images/placement.hpp"
#include "data/images/preprocessor.hpp"
#include "data/profiles.hpp"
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
  explicit ImageReader(const std::vector<Feed>& feeds) : feeds_(feeds) {
    for (const Feed& feed : feeds)
      preprocessors_.emplace_back(feed.preprocessing.value_or(Preprocessing{}),
                                  feed.inputs.front().dtype);
  }

  void read(const fs::path& path, Sample& sample) {
    while (sample.tensors.size() < preprocessors_.size())
      sample.tensors.push_back({Tensor(DType::uint8, {0})});
    sample.geometry.resize(preprocessors_.size());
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
      if (preprocessors_[feed].turns_by_exif() != exif) continue;
      std::vector<Tensor>& tensors = sample.tensors[feed];
      preprocessors_[feed].write(image_, tensors.front());
      const Geometry& geometry = sample.geometry[feed] = preprocessors_[feed].geometry();
      tensors.erase(tensors.begin() + 1, tensors.end());
      for (const TensorInfo& input : feeds_[feed].inputs | std::views::drop(1))
        tensors.push_back(companion_of(*find_named(feeds_[feed].ports, input.name), geometry));
    }
  }

  std::vector<Feed> feeds_;
  std::vector<Preprocessor> preprocessors_;
  Image image_;
};

/// The inputs of a batch of images that become this size.
std::vector<TensorInfo> inputs_at(TensorInfo image, const Preprocessing& how, const Shape& size,
                                  const std::vector<Port>& ports) {
  std::ranges::copy(size, image.shape.end() - (how.layout == "nhwc" ? 3 : 2));
  std::vector<TensorInfo> inputs{image};
  for (const Port& port : ports) {
    if (!accompanies_image(port)) continue;
    Shape shape = companion_shape(port, size);
    shape.insert(shape.begin(), image.shape.size() == 4 ? image.shape.front() : 1);
    inputs.push_back({port.name, port.dtype, shape});
  }
  return inputs;
}

}  // namespace

ImageSet::ImageSet(fs::path folder, Names images)
    : folder_(std::move(folder)), images_(std::move(images)) {
  if (images_.empty())
    reject("{} holds no images; give a folder of JPEG, PNG, BMP, TIFF or WebP files",
           quote(folder_.string()));
}

const std::vector<ImageSize>& ImageSet::sizes(bool turned_by_exif) const {
  const std::scoped_lock lock(mutex_);
  std::vector<ImageSize>& sizes = sizes_[turned_by_exif];
  if (!sizes.empty()) return sizes;
  sizes.resize(size());
  on_all_cores(size(), [&](std::size_t index) {
    try {
      sizes[index] = image_size(read_file(path_of(index)).view(), turned_by_exif);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): decoding it names the cause
    }
  });
  return sizes;
}

Names ImageSet::fed_inputs(const std::vector<Port>& inputs) const {
  Names names{find_image_input(inputs).name};
  for (const Port& input : inputs) {
    if (accompanies_image(input)) names.push_back(input.name);
  }
  return names;
}

Labels ImageSet::labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                        const Reporter& reporter) const {
  return label_images({images_, options, classes, feed.classes, reporter});
}

/// The batch is 1 unless all become the same size.
void ImageSet::take_own_sizes(Feed& feed, const Preprocessing& how,
                              const std::vector<Port>& inputs) const {
  std::vector<Shape> shapes;
  for (const auto& [width, height] : sizes(how.exif)) {
    if (width > 0) shapes.push_back(own_size(how, width, height));
  }
  if (shapes.empty()) shapes.push_back({1, 1});
  std::ranges::sort(shapes, {},
                    [](const Shape& shape) { return std::pair(shape[0] * shape[1], shape[0]); });
  const bool ragged = shapes.front() != shapes.back();
  if (ragged && feed.batch > 1)
    reject("each image keeps its own size, so they make no batch; give --batch 1, or --image-size");
  TensorInfo image = feed.inputs.front();
  if (ragged && feed.whole.empty()) feed.batch = image.shape.front() = 1;
  feed.inputs = inputs_at(image, how, shapes[shapes.size() / 2], inputs);
  if (!ragged) return;
  for (const auto& [name, dtype, shape] : feed.inputs)
    feed.shape_ranges[name] = {shape, shape, shape};
  for (const Shape& size : shapes) {
    for (const TensorInfo& input : inputs_at(image, how, size, inputs))
      widen(feed.shape_ranges.at(input.name), input.shape);
  }
}

Feed ImageSet::feed(const FeedRequest& request, const Reporter& reporter) const {
  const ImageOptions& options = request.options.images;
  if (request.options.text != TextOptions{})
    reject("{} holds images, so options for text cannot apply; leave them out",
           quote(folder_.string()));
  Port input = find_image_input(request.sized);
  PreprocessingHints hints = request.hints;
  hints.size = options.size.empty() ? size_taken(input, options) : options.size;
  Preprocessing base = base_preprocessing(options, hints, reporter);
  if (request.options.task.name == "detect" && base.filter == "opencv-linear")
    base.filter = "opencv-exact";
  // A profile's optimum is no size to keep to.
  if (base.fit == "own-size") input = find_image_input(request.given);
  Preprocessing how = settle_preprocessing(base, options, input, reporter);
  if (how.fit == "random-crop") how.seed = request.options.inputs.seed;

  const bool batched = input.shape.size() == 4;
  Feed feed{.inputs = {input.info()},
            .batch = batched ? input.shape.front() : 1,
            .preprocessing = how,
            .whole = batched ? Names() : Names{input.name},
            .ports = request.inputs,
            .classes = request.hints.classes,
            .skips_unreadable = options.skip_unreadable};
  if (how.size.empty()) {
    take_own_sizes(feed, how, request.inputs);
  } else {
    feed.inputs = inputs_at(input.info(), how, how.size, request.inputs);
  }
  return feed;
}

std::unique_ptr<SampleStream> ImageSet::stream(std::vector<Feed> feeds, Places places) const {
  const std::size_t count = places.size();
  const std::size_t threads = std::min(static_cast<std::size_t>(usable_cores()), count);
  const SampleMaker maker = [this, places, reader = ImageReader(feeds)](std::size_t position,
                                                                        Sample& sample) mutable {
    sample.index = places[position];
    reader.read(path_of(sample.index), sample);
  };
  // The next batch is decoded while one runs.
  const auto batch = static_cast<std::size_t>(std::ranges::max(feeds, {}, &Feed::batch).batch);
  return prefetch(std::vector(threads, maker), count, batch + 2 * threads);
}

std::unique_ptr<ImageSet> open_images(const fs::path& path, const Reporter& reporter) {
  if (is_folder(path)) return std::make_unique<ImageSet>(path, find_images(path, reporter));
  return std::make_unique<ImageSet>(path.parent_path(), Names{path.filename()});
}

}  // namespace trtdyno::data
