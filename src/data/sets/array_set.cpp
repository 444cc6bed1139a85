#include <cmath>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/sets/array_rows.hpp"
#include "data/sets/dataset.hpp"
#include "data/sets/prefetcher.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {
namespace {

bool names_labels(const std::string& name) {
  return holds(Names{"labels", "label", "y", "targets"}, name);
}

Tensor in_type(const Tensor& row, const TensorInfo& input) {
  Tensor converted = cast(row, input.dtype);
  for (std::size_t index = 0;
       row.dtype() != input.dtype && !is_floating(input.dtype) && index < row.size(); ++index) {
    if (converted.get(index) != row.get(index))
      reject("the input {} takes {}, which cannot hold the data's {}", quote(input.name),
             to_string(input.dtype), row.get(index));
  }
  return converted;
}

class ArraySet final : public Dataset {
 public:
  explicit ArraySet(fs::path file) : file_(std::move(file)), names_(ArrayRows::names_in(file_)) {
    const auto data = std::ranges::find_if_not(names_, names_labels);
    size_ = static_cast<std::size_t>(
        ArrayRows(file_, data == names_.end() ? names_.front() : *data).shape().front());
  }

  std::size_t size() const override { return size_; }
  std::string name_of(std::size_t index) const override { return fmt::format("row {}", index); }

  Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                const Reporter& /*reporter*/) const override {
    if (!options.list.empty() || !options.class_map.empty())
      reject(
          "--labels and --class-map are for images; {} holds its labels as indices, in the array "
          "\"labels\"",
          quote(file_.string()));
    const std::string name = array_of_labels(feed);
    ArrayRows rows = open(name);
    Labels labels{.source = fmt::format("the array {}", quote(name))};
    for (std::size_t index = 0; index < size_; ++index) {
      const Tensor row = rows.row(index);
      if (row.size() != 1 || row.get(0) != std::floor(row.get(0)) || std::abs(row.get(0)) > 1e9)
        reject(
            "{} must hold one class's index for each sample; for one-hot rows, save their argmax",
            rows.label());
      labels.add(static_cast<std::int64_t>(row.get(0)), options.offset, classes, name_of(index));
    }
    return labels;
  }

  Feed feed(std::vector<Port> inputs, const Options& options, const PreprocessingHints& /*hints*/,
            const Reporter& /*reporter*/) const override {
    if (options.images != ImageOptions{})
      reject("{} holds tensors, so options for images cannot apply; leave them out",
             quote(file_.string()));
    Feed feed{.batch = -1};
    for (const Port& input : inputs) {
      const std::optional<std::string> name = array_for(input.name, inputs.size());
      if (!name) continue;
      const ArrayRows rows = open(*name);
      if (is_floating(rows.dtype()) != is_floating(input.dtype))
        reject("the input {} takes {}, and {} is {}; convert the data as the model expects it",
               quote(input.name), to_string(input.dtype), rows.label(), to_string(rows.dtype()));
      Shape shape = rows.shape();
      shape.front() = input.shape.empty() ? -1 : input.shape.front();
      feed.batch = std::max(feed.batch, shape.front());
      feed.inputs.push_back({input.name, input.dtype, shape});
      shape.front() = std::max<std::int64_t>(shape.front(), 1);
      check_fits(input, shape, "a batch of " + rows.label());
    }
    if (feed.inputs.empty())
      reject("{} has the arrays {}; name them for the model's inputs:{}", quote(file_.string()),
             printable(join(names_)), list_inputs(inputs));
    return feed;
  }

  std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const override {
    std::vector<std::vector<ArrayRows>> arrays;
    for (const Feed& feed : feeds) {
      arrays.emplace_back();
      for (const TensorInfo& input : feed.inputs)
        arrays.back().push_back(open(array_for(input.name, 1).value_or("")));
    }
    const auto depth =
        static_cast<std::size_t>(std::ranges::max(feeds, {}, &Feed::batch).batch) + 1;
    const auto make = [places, feeds, arrays](std::size_t position, Sample& sample) mutable {
      sample = {.index = places[position],
                .tensors = std::vector<std::vector<Tensor>>(feeds.size())};
      for (std::size_t feed = 0; feed < feeds.size(); ++feed) {
        for (std::size_t input = 0; input < arrays[feed].size(); ++input)
          sample.tensors[feed].push_back(
              in_type(arrays[feed][input].row(sample.index), feeds[feed].inputs[input]));
      }
    };
    return prefetch({make}, places.size(), depth);
  }

 private:
  std::string array_of_labels(const Feed& feed) const {
    Names found;
    std::ranges::copy_if(names_, std::back_inserter(found), [&](const std::string& name) {
      return names_labels(name) && find_named(feed.inputs, name) == nullptr;
    });
    if (holds(found, "labels")) return "labels";
    if (found.empty())
      reject("{} has no array {}; save one with the inputs, with numpy.savez",
             quote(file_.string()),
             holds(names_, "labels") ? R"("targets", and "labels" is an input)" : R"("labels")");
    if (found.size() > 1)
      reject(R"({} could have its labels in {}; keep one, or name it "labels")",
             quote(file_.string()), join(found, " or "));
    return found.front();
  }

  /// The array of the input's name or, for a model's only input, the only array.
  std::optional<std::string> array_for(const std::string& input, std::size_t inputs) const {
    if (holds(names_, input)) return input;
    Names data = names_;
    std::erase_if(data, names_labels);
    return inputs == 1 && data.size() == 1 ? std::optional(data.front()) : std::nullopt;
  }

  ArrayRows open(const std::string& name) const {
    ArrayRows rows(file_, name);
    if (std::cmp_not_equal(rows.shape().front(), size_))
      reject("{} has {} rows, and another array has {}; give each a row for every sample",
             rows.label(), rows.shape().front(), size_);
    return rows;
  }

  fs::path file_;
  Names names_;
  std::size_t size_ = 0;
};

}  // namespace

std::unique_ptr<Dataset> open_arrays(const fs::path& file) {
  return std::make_unique<ArraySet>(file);
}

}  // namespace trtdyno::data
