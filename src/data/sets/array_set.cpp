#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/array_cut.hpp"
#include "data/array_file.hpp"
#include "data/profiles.hpp"
#include "data/sets/dataset.hpp"
#include "data/sets/prefetcher.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {
namespace {

using Cuts = std::vector<ArrayCut>;

bool is_alike(const ArrayCut& a, const ArrayCut& b) {
  return std::ranges::equal(a.pieces, b.pieces, [](const auto& one, const auto& other) {
    return one.second.shape == other.second.shape;
  });
}

bool vary_in_shape(const Cuts& cuts) {
  return !std::ranges::all_of(cuts,
                              [&](const ArrayCut& cut) { return is_alike(cut, cuts.front()); });
}

/// The most rows that an input takes; -1 if all are free.
std::int64_t fixed_batch(const ArrayCut& cut, const std::vector<Port>& inputs) {
  std::int64_t batch = -1;
  for (const auto& [name, piece] : cut.pieces) {
    if (const Shape& shape = find_named(inputs, name)->shape;
        piece.kind == ArrayPiece::Kind::row && !shape.empty())
      batch = std::max(batch, shape.front());
  }
  return batch;
}

Shape input_shape(const ArrayPiece& piece, std::int64_t batch) {
  Shape shape = piece.shape;
  if (piece.kind == ArrayPiece::Kind::row) shape.insert(shape.begin(), batch);
  return shape;
}

/// The one whose inputs are of the median size.
const ArrayCut& usual_of(const Cuts& cuts) {
  std::vector<std::pair<std::size_t, std::size_t>> sizes;
  for (const ArrayCut& cut : cuts) {
    std::size_t elements = 0;
    for (const auto& [name, piece] : cut.pieces) elements += element_count(piece.shape);
    sizes.emplace_back(elements, sizes.size());
  }
  std::ranges::sort(sizes);
  return cuts[sizes[sizes.size() / 2].second];
}

/// One feed's way through the files.
class PieceReader {
 public:
  PieceReader(const std::vector<ArrayFile>& files, Cuts cuts, std::vector<TensorInfo> inputs)
      : files_(&files), cuts_(std::move(cuts)), inputs_(std::move(inputs)) {}

  std::vector<Tensor> read(std::size_t file, std::size_t place) {
    if (file != file_) readers_.clear();
    file_ = file;
    std::vector<Tensor> tensors;
    for (const TensorInfo& input : inputs_) {
      const ArrayPiece& piece = cuts_[file].pieces.at(input.name);
      const bool shared = piece.kind == ArrayPiece::Kind::shared;
      ArrayFile::Reader& reader = readers_[input.name];
      if (!reader || shared) reader = (*files_)[file].reader(piece.array);
      tensors.push_back(in_type_of(reader(shared ? 0 : place, piece.shape), input));
    }
    return tensors;
  }

 private:
  const std::vector<ArrayFile>* files_;
  Cuts cuts_;
  std::vector<TensorInfo> inputs_;
  std::size_t file_ = 0;
  std::map<std::string, ArrayFile::Reader> readers_;
};

class ArraySet final : public Dataset {
 public:
  ArraySet(const fs::path& path, const std::vector<Port>& inputs)
      : label_(quote(path.string())), files_(ArrayFile::open(path, names_of(inputs))) {
    if (!inputs.empty()) {
      for (const ArrayCut& cut : cuts_for(inputs)) starts_.push_back(starts_.back() + cut.count);
      return;
    }
    for (const ArrayFile& file : files_) {
      const auto labels = std::ranges::find_if(file.arrays(), names_labels, &TensorInfo::name);
      const Shape& shape = (labels != file.arrays().end() ? *labels : file.arrays().front()).shape;
      starts_.push_back(starts_.back() +
                        static_cast<std::size_t>(shape.empty() ? 1 : shape.front()));
    }
  }

  std::size_t size() const override { return starts_.back(); }

  std::string name_of(std::size_t index) const override {
    const std::size_t file = file_of(index);
    const std::string& name = files_[file].name();
    if (!name.empty() && starts_[file + 1] - starts_[file] == 1) return name;
    return fmt::format("row {}{}", index - starts_[file], name.empty() ? "" : " of " + name);
  }

  Names fed_inputs(const std::vector<Port>& inputs) const override {
    return keys_of(cuts_for(inputs).front().pieces);
  }

  Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                const Reporter& /*reporter*/) const override {
    if (!options.list.empty() || !options.class_map.empty() || !options.column.empty())
      reject(
          "--labels, --label-column and --class-map are for images and text; {} holds its labels "
          "as indices, in the array "
          "\"labels\"",
          label_);
    Labels labels;
    for (std::size_t file = 0; file < files_.size(); ++file) {
      const TensorInfo& array = array_of_labels(files_[file], feed);
      labels.source = fmt::format("the array {}", quote(array.name));
      const Tensor all = files_[file].reader(array.name)(0, array.shape);
      const std::size_t count = starts_[file + 1] - starts_[file];
      for (std::size_t at = 0; at < count; ++at) {
        if (all.size() != count || all.get(at) != std::floor(all.get(at)) ||
            std::abs(all.get(at)) > 1e9)
          reject(
              "{} in {} must hold one class's index for each of {}; for one-hot rows, save their "
              "argmax",
              quote(array.name), files_[file].label(), plural(count, "sample"));
        labels.add(static_cast<std::int64_t>(all.get(at)), options.offset, classes,
                   name_of(starts_[file] + at));
      }
    }
    return labels;
  }

  Feed feed(const FeedRequest& request, const Reporter& /*reporter*/) const override {
    if (request.options.images != ImageOptions{} || request.options.text != TextOptions{})
      reject("{} holds tensors, so options for images or text cannot apply; leave them out",
             label_);
    const Cuts cuts = cuts_for(request.inputs);
    require_own_counts(cuts);
    const ArrayCut& usual = usual_of(cuts);
    const bool ragged = vary_in_shape(cuts);
    if (ragged && request.options.inputs.batch > 1)
      reject(
          "the samples in {} differ in shape, so they make no batch; pad them alike, or leave out "
          "--batch",
          label_);
    Feed feed{.batch = usual.by_rows() && !ragged ? fixed_batch(usual, request.sized) : 1,
              .ports = request.inputs};
    for (const auto& [name, piece] : usual.pieces) {
      const Port& input = *find_named(request.inputs, name);
      const Shape shape = input_shape(piece, feed.batch);
      feed.inputs.push_back({name, input.dtype, shape});
      if (piece.kind != ArrayPiece::Kind::row) feed.whole.push_back(name);
      in_type_of(
          {find_named(files_.front().arrays(), cuts.front().pieces.at(name).array)->dtype, {0}},
          input.info());
      if (!ragged) continue;
      ShapeRange& range = feed.shape_ranges[name] = {shape, shape, shape};
      for (const ArrayCut& cut : cuts) widen(range, input_shape(cut.pieces.at(name), 1));
    }
    return feed;
  }

  std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const override {
    std::vector<PieceReader> readers;
    for (const Feed& feed : feeds) readers.emplace_back(files_, cuts_for(feed.ports), feed.inputs);
    const auto depth =
        static_cast<std::size_t>(std::ranges::max(feeds, {}, &Feed::batch).batch) + 1;
    const auto make = [this, places, readers](std::size_t position, Sample& sample) mutable {
      sample = {.index = places[position]};
      const std::size_t file = file_of(sample.index);
      for (PieceReader& reader : readers)
        sample.tensors.push_back(reader.read(file, sample.index - starts_[file]));
    };
    return prefetch({make}, places.size(), depth);
  }

 private:
  std::size_t file_of(std::size_t index) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(starts_, index) - starts_.begin()) - 1;
  }

  Cuts cut_all(const std::vector<Port>& inputs, Cutting cutting) const {
    Cuts cuts;
    for (const ArrayFile& file : files_) {
      cuts.push_back(cut_arrays(file.arrays(), inputs, cutting, file.label()));
      if (keys_of(cuts.back().pieces) != keys_of(cuts.front().pieces))
        reject("{} has arrays for {}, and {} for {}; give every file the same", file.label(),
               printable(join(keys_of(cuts.back().pieces))), files_.front().label(),
               printable(join(keys_of(cuts.front().pieces))));
    }
    return cuts;
  }

  /// Rows of several files can share a batch only if they are alike.
  Cuts cuts_for(const std::vector<Port>& inputs) const {
    Cuts cuts = cut_all(inputs, files_.size() == 1 ? Cutting::rows : Cutting::batches_only);
    if (files_.size() == 1 || (std::ranges::all_of(cuts, &ArrayCut::by_rows) &&
                               (fixed_batch(cuts.front(), inputs) <= 1 || !vary_in_shape(cuts))))
      return cuts;
    return cut_all(inputs, Cutting::runs);
  }

  void require_own_counts(const Cuts& cuts) const {
    for (std::size_t file = 0; file < files_.size(); ++file) {
      if (const std::size_t count = starts_[file + 1] - starts_[file]; cuts[file].count != count)
        reject(
            "{} holds {} for this model, and {} by its labels or for another; give each array a "
            "row for every sample",
            files_[file].label(), plural(cuts[file].count, "sample"), count);
    }
  }

  static const TensorInfo& array_of_labels(const ArrayFile& file, const Feed& feed) {
    const Names names = names_of(file.arrays());
    Names found;
    std::ranges::copy_if(names, std::back_inserter(found), [&](const std::string& name) {
      return names_labels(name) && find_named(feed.inputs, name) == nullptr;
    });
    if (found.empty())
      reject("{} has no array {}; save one with the inputs, with numpy.savez", file.label(),
             holds(names, "labels") ? R"("targets", and "labels" is an input)" : R"("labels")");
    if (found.size() > 1 && !holds(found, "labels"))
      reject(R"({} could have its labels in {}; keep one, or name it "labels")", file.label(),
             join(found, " or "));
    return *find_named(file.arrays(), found.size() > 1 ? "labels" : found.front());
  }

  std::string label_;
  std::vector<ArrayFile> files_;
  /// Each file's first sample, and then their number.
  Places starts_{0};
};

}  // namespace

std::unique_ptr<Dataset> open_arrays(const fs::path& path, const std::vector<Port>& inputs) {
  return std::make_unique<ArraySet>(path, inputs);
}

}  // namespace trtdyno::data
