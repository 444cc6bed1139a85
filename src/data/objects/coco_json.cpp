// These files run to hundreds of megabytes, which the general JSON library reads too slowly.
#include "data/objects/coco_json.hpp"

#include <fmt/ranges.h>
#include <simdjson.h>

#include <unordered_map>

#include "core/json_reading.hpp"
#include "core/parallel.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

namespace dom = simdjson::dom;

/// The parser itself takes a regular file in UTF-8, in half the time of reading it as text.
dom::element parse_file(dom::parser& parser, const fs::path& path) {
  constexpr std::uintmax_t kMostBytes = 1U << 30U;
  dom::element root;
  if (std::error_code ignored; fs::file_size(path, ignored) <= kMostBytes &&
                               parser.load(path.string()).get(root) == simdjson::SUCCESS)
    return root;
  const std::string text = read_text_file(path);
  if (const auto error = parser.parse(text).get(root); error != simdjson::SUCCESS) {
    // The other library can say where.
    read_or_reject("cannot read " + quote(path.string()), "", [&] { return parse_json(text); });
    reject("cannot read {}: {}", quote(path.string()), simdjson::error_message(error));
  }
  return root;
}

bool has_key(dom::element object, std::string_view key) {
  dom::element value;
  return object[key].get(value) == simdjson::SUCCESS && !value.is_null();
}

template <class Value>
Value member(dom::element object, std::string_view key, const char* expected) {
  Value value{};
  if (object[key].get(value) != simdjson::SUCCESS)
    reject("it needs {} as its \"{}\"", expected, key);
  return value;
}

std::int64_t whole_number(dom::element object, std::string_view key) {
  std::int64_t value = 0;
  if (object[key].get(value) == simdjson::SUCCESS) return value;
  const auto number = member<double>(object, key, "a whole number");
  if (number != std::floor(number) || std::abs(number) > 9e15)
    reject("it needs a whole number as its \"{}\"", key);
  return static_cast<std::int64_t>(number);
}

std::string image_id(dom::element object, std::string_view key) {
  std::string_view name;
  return object[key].get(name) == simdjson::SUCCESS ? Json(name).dump()
                                                    : std::to_string(whole_number(object, key));
}

template <class Number>
std::vector<Number> numbers_of(dom::element list, const char* what) {
  std::vector<Number> numbers;
  if (!list.is_array()) reject("its {} is no list", what);
  for (const dom::element item : dom::array(list)) {
    if (item.get(numbers.emplace_back()) != simdjson::SUCCESS)
      reject("its {} holds more than numbers", what);
  }
  return numbers;
}

/// Calls `read` for each item, and names the one that it rejects. `number` items came before them.
template <class Items, class Read>
void for_each_item(const Items& items, const char* noun, const fs::path& path, const Read& read,
                   std::size_t number = 0) {
  for (const dom::element item : items) {
    ++number;
    try {
      read(item);
    } catch (const InputError& error) {
      const std::string id =
          has_key(item, "id") ? ", with the id " + printable(simdjson::minify(item["id"].value()))
                              : "";
      reject("{}, {} {}{}: {}", quote(path.string()), noun, number, id, error.what());
    }
  }
}

Mask read_mask(dom::element object, ImageSize size) {
  const auto shape = member<dom::element>(object, "segmentation", "a mask");
  if (size.width <= 0) reject("masks need the width and the height of its image");
  Mask mask;
  if (shape.is_array()) {
    for (const dom::element polygon : dom::array(shape))
      mask = union_of(
          mask, mask_of_polygon(numbers_of<double>(polygon, "polygon"), size.width, size.height));
    return mask;
  }
  const auto sides =
      numbers_of<std::int64_t>(member<dom::element>(shape, "size", "two numbers"), "size");
  if (sides != Shape{size.height, size.width})
    reject("its mask is {}, and its image is {}x{}", format_shape(sides), size.height, size.width);
  const auto counts = member<dom::element>(shape, "counts", "runs");
  return counts.is_string()
             ? mask_of_text(counts, sides[0] * sides[1])
             : mask_of_runs(numbers_of<std::int64_t>(counts, "counts"), sides[0] * sides[1]);
}

/// Puts annotations and detections with their images.
class ObjectReader {
 public:
  ObjectReader(const ObjectLabels& labels, bool with_masks)
      : lists(labels.images.size()), labels_(labels), with_masks_(with_masks) {
    for (const LabelledImage& image : labels.images) images_.emplace(image.id, images_.size());
    for (const Category& category : labels.categories)
      categories_.emplace(category.id, static_cast<std::int32_t>(categories_.size()));
  }

  Object& add(dom::element item) {
    const std::string id = image_id(item, "image_id");
    const auto image = images_.find(id);
    if (image == images_.end())
      reject("{} has no image with the id {}", quote(labels_.source), printable(id));
    const std::int64_t category = whole_number(item, "category_id");
    const auto place = categories_.find(category);
    if (place == categories_.end())
      reject("{} has no category with the id {}; a class's index is not its id",
             quote(labels_.source), category);
    Object& object = lists[image->second].emplace_back(Object{.category = place->second});
    if (with_masks_) object.mask = read_mask(item, labels_.images[image->second].size);
    if (with_masks_ && !has_key(item, "bbox")) {
      object.area = object.mask.area();
      return object;
    }
    const auto box = member<dom::array>(item, "bbox", "x, y, width and height");
    std::size_t read = 0;
    for (const dom::element number : box)
      read += read < 4 && number.get(object.box.at(read)) == simdjson::SUCCESS ? 1U : 5U;
    if (read != 4) reject("it needs x, y, width and height as its \"bbox\"");
    object.area = object.box[2] * object.box[3];
    return object;
  }

  ObjectLists lists;

 private:
  const ObjectLabels& labels_;
  bool with_masks_;
  std::unordered_map<std::string, std::size_t> images_;
  std::unordered_map<std::int64_t, std::int32_t> categories_;
};

LabelledImage read_image(dom::element item) {
  LabelledImage image{image_id(item, "id")};
  if (has_key(item, "file_name"))
    image.file = member<std::string_view>(item, "file_name", "a text");
  std::ranges::replace(image.file, '\\', '/');
  if (!has_key(item, "width") || !has_key(item, "height")) return image;
  const std::int64_t width = whole_number(item, "width");
  const std::int64_t height = whole_number(item, "height");
  if (std::min(width, height) < 0 || std::max(width, height) > kMostPixels ||
      width * height > kMostPixels)
    reject("it has {}x{} pixels, and the limit is {}", width, height, kMostPixels);
  image.size = {static_cast<int>(width), static_cast<int>(height)};
  return image;
}

void read_annotation(dom::element item, Object& object) {
  if (object.box[2] < 0 || object.box[3] < 0)
    reject("its box has a negative size; a bbox is x, y, width and height");
  if (has_key(item, "area")) object.area = member<double>(item, "area", "a number");
  if (!has_key(item, "iscrowd")) return;
  object.is_crowd = item["iscrowd"].is_bool() ? member<bool>(item, "iscrowd", "0 or 1")
                                              : whole_number(item, "iscrowd") != 0;
}

template <class Item, class Key>
void sort_by_id(std::vector<Item>& items, const Key& key, const char* noun, const fs::path& path) {
  std::ranges::sort(items, {}, key);
  if (items.empty()) reject("{} lists no {}", quote(path.string()), noun);
  if (const auto twice = std::ranges::adjacent_find(items, {}, &Item::id); twice != items.end())
    reject("{} has two {} with the id {}; give each its own", quote(path.string()), noun,
           printable(fmt::to_string(twice->id)));
}

}  // namespace

ObjectLabels read_coco_labels(const fs::path& path, bool with_masks) {
  dom::parser parser;
  const dom::element root = parse_file(parser, path);
  const auto list = [&](const char* key) {
    return read_or_reject(quote(path.string()) + " holds no COCO annotations", "",
                          [&] { return member<dom::array>(root, key, "a list"); });
  };
  ObjectLabels labels{path.string()};
  for_each_item(list("images"), "image", path,
                [&](dom::element item) { labels.images.push_back(read_image(item)); });
  for_each_item(list("categories"), "category", path, [&](dom::element item) {
    labels.categories.push_back(
        {whole_number(item, "id"),
         std::string(has_key(item, "name") ? member<std::string_view>(item, "name", "a text")
                                           : "")});
  });
  sort_by_id(
      labels.images,
      [](const LabelledImage& image) {
        return std::pair(to_integer(image.id),
                         std::string_view(image.id).substr(0, image.id.size() - 1));
      },
      "images", path);
  sort_by_id(labels.categories, &Category::id, "categories", path);

  ObjectReader reader(labels, with_masks);
  for_each_item(list("annotations"), "annotation", path,
                [&](dom::element item) { read_annotation(item, reader.add(item)); });
  labels.objects = std::move(reader.lists);
  return labels;
}

struct CocoResults::Parsed {
  fs::path path;
  dom::parser parser;
  dom::array items;
};

CocoResults::CocoResults(const fs::path& path) : parsed_(std::make_shared<Parsed>()) {
  parsed_->path = path;
  if (parse_file(parsed_->parser, path).get(parsed_->items) != simdjson::SUCCESS)
    reject(
        "{} holds no COCO results, which are a list of detections; give annotations with --labels",
        quote(path.string()));
}

bool CocoResults::has_boxes() const {
  return parsed_->items.size() == 0 || has_key(parsed_->items.at(0), "bbox");
}

bool CocoResults::has_masks() const {
  return parsed_->items.size() > 0 && has_key(parsed_->items.at(0), "segmentation");
}

ObjectLists CocoResults::read(const ObjectLabels& labels, bool with_masks) const {
  constexpr int kMostParts = 8;
  std::vector<dom::element> items;
  for (const dom::element item : parsed_->items) items.push_back(item);
  std::vector<ObjectLists> parts(static_cast<std::size_t>(std::min(usable_cores(), kMostParts)));
  on_all_cores(parts.size(), [&](std::size_t part) {
    const std::size_t first = part * items.size() / parts.size();
    ObjectReader reader(labels, with_masks);
    const auto add = [&](dom::element item) {
      reader.add(item).score = member<double>(item, "score", "a number");
    };
    for_each_item(std::span(items).subspan(first, (part + 1) * items.size() / parts.size() - first),
                  "detection", parsed_->path, add, first);
    parts[part] = std::move(reader.lists);
  });
  ObjectLists all(labels.images.size());
  on_all_cores(all.size(), [&](std::size_t image) {
    for (ObjectLists& part : parts) {
      if (all[image].empty()) all[image].swap(part[image]);
      std::ranges::move(part[image], std::back_inserter(all[image]));
    }
  });
  return all;
}

std::string encode_coco_results(const ObjectLabels& labels, std::span<const std::size_t> places,
                                const ObjectLists& found) {
  std::string text = "[";
  for (std::size_t at = 0; at < places.size(); ++at) {
    for (const Object& one : found[at]) {
      fmt::format_to(std::back_inserter(text),
                     R"({}{{"image_id": {}, "category_id": {}, "bbox": [{}], "score": {}}})",
                     text.size() > 1 ? ",\n" : "\n", labels.images[places[at]].id,
                     labels.categories[static_cast<std::size_t>(one.category)].id,
                     fmt::join(one.box, ", "), one.score);
    }
  }
  return text + "\n]\n";
}

}  // namespace trtdyno::data
