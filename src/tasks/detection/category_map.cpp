#include "tasks/detection/category_map.hpp"

#include <regex>

#include "core/fail.hpp"
#include "data/labels/class_files.hpp"

namespace trtdyno::tasks {
namespace {

using Categories = std::vector<data::Category>;
constexpr std::int64_t kMostIds = 100'000;

/// By their ids, from 0. COCO leaves some unused.
const Names& coco_names() {
  static const Names names = split(
      ",person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire "
      "hydrant,,stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,"
      "elephant,bear,zebra,giraffe,,backpack,umbrella,,,handbag,tie,suitcase,frisbee,skis,"
      "snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,"
      "surfboard,tennis racket,bottle,,wine "
      "glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,hot "
      "dog,pizza,donut,cake,chair,couch,"
      "potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,keyboard,cell "
      "phone,microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,"
      "teddy bear,hair drier,toothbrush",
      ",");
  return names;
}

/// Whatever its case, and with or without spaces.
std::string name_key(const std::string& name) {
  std::string key = lowercase(data::composed(name));
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return key;
}

bool are_placeholders(const Names& names) {
  static const std::regex numbered(R"((label|class)?\d{0,9})");
  return std::ranges::all_of(
      names, [](const std::string& name) { return std::regex_match(name_key(name), numbered); });
}

CategoryMap by_names(const Names& names, const Categories& categories, std::string source) {
  std::multimap<std::string, std::int32_t> places;
  for (const data::Category& category : categories)
    places.emplace(name_key(category.name), static_cast<std::int32_t>(places.size()));
  CategoryMap map{.source = std::move(source)};
  for (const std::string& name : names) {
    const std::string key = name_key(name);
    if (!key.empty() && places.count(key) > 1)
      reject("two categories are called {}; give each its own name", quote(name));
    map.places.push_back(!key.empty() && places.contains(key) ? places.find(key)->second
                                                              : CategoryMap::kNone);
  }
  return map;
}

CategoryMap in_id_order(const Categories& categories, int offset) {
  CategoryMap map{.source = "the order of the categories' ids"};
  for (std::int32_t place = -offset; place < std::ssize(categories); ++place)
    map.places.push_back(std::max(place, CategoryMap::kNone));
  return map;
}

CategoryMap as_ids(const Categories& categories) {
  CategoryMap map{.source = "the categories' ids"};
  if (categories.front().id < 0 || categories.back().id > kMostIds) return map;
  map.places.assign(static_cast<std::size_t>(categories.back().id) + 1, CategoryMap::kInvalid);
  for (std::int32_t place = 0; const data::Category& category : categories)
    map.places[static_cast<std::size_t>(category.id)] = place++;
  return map;
}

/// The first category that has objects and no class; null if there is none.
const data::Category* first_unmapped(const data::ObjectLabels& labels, const CategoryMap& map) {
  const std::set<std::int32_t> mapped(map.places.begin(), map.places.end());
  for (const std::vector<data::Object>& objects : labels.objects) {
    for (const data::Object& object : objects) {
      if (!mapped.contains(object.category))
        return &labels.categories[static_cast<std::size_t>(object.category)];
    }
  }
  return nullptr;
}

CategoryMap from_file(const data::ObjectLabels& labels, const LabelOptions& options) {
  const Names names = names_of(labels.categories);
  const data::ClassIndex classes =
      data::read_class_map(options.class_map, {names.begin(), names.end()});
  CategoryMap map{.source = classes.source()};
  map.places.assign(static_cast<std::size_t>(kMostIds), CategoryMap::kNone);
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (!classes.knows(names[place])) continue;
    const std::int64_t index = classes.index_of(names[place]) + options.offset;
    if (index < 0 || index >= kMostIds || map[index] >= 0)
      reject("{} gives {} the class {}, which is none or another's", printable(map.source),
             quote(names[place]), index);
    map.places[static_cast<std::size_t>(index)] = static_cast<std::int32_t>(place);
  }
  if (const data::Category* const missing = first_unmapped(labels, map))
    classes.index_of(missing->name);
  return map;
}

/// One side's names must all be the other's. Failing that, most must agree with the order, as
/// where "motorbike" stands for "motorcycle".
CategoryMap from_model(const data::ObjectLabels& labels, const Names& names) {
  CategoryMap map = by_names(names, labels.categories, "the model's names for its classes");
  CategoryMap ordered = in_id_order(labels.categories, 0);
  const data::Category* const missing = first_unmapped(labels, map);
  const auto unknown = static_cast<std::size_t>(std::ranges::count(map.places, CategoryMap::kNone));
  if (missing == nullptr || unknown == 0) return map;
  const auto agrees = [](std::int32_t own, std::int32_t place) { return own < 0 || own == place; };
  if (2 * unknown < names.size() && std::ranges::equal(map.places, ordered.places, agrees))
    return ordered;
  reject(
      "the model has no class called {}, which {} labels; give --class-map with each category's "
      "name and its class's index",
      quote(missing->name), quote(labels.source));
}

struct Numbering {
  CategoryMap map;
  bool is_by_id;
};

std::vector<Numbering> usual_numberings(const Categories& categories) {
  std::vector<Numbering> all{{in_id_order(categories, 0), false}, {as_ids(categories), true}};
  Names dense = coco_names();
  std::erase(dense, "");
  const CategoryMap eighty = by_names(dense, categories, "COCO's 80 classes");
  if (std::ranges::count_if(eighty.places, [](std::int32_t place) { return place >= 0; }) ==
      std::ssize(categories)) {
    all.push_back({eighty, false});
    all.push_back({by_names(coco_names(), categories, "COCO's 91 ids"), true});
    // A head may give an id that is unused, but never the background.
    all.back().map.places.front() = CategoryMap::kInvalid;
  }
  return all;
}

CategoryMap by_numbering(const data::ObjectLabels& labels, const ClassEvidence& model) {
  std::vector<Numbering> fitting = usual_numberings(labels.categories);
  std::erase_if(fitting, [&](const Numbering& one) {
    if (model.count) return one.map.places.size() != *model.count;
    return std::ranges::any_of(
        model.seen, [&](std::int64_t label) { return one.map[label] == CategoryMap::kInvalid; });
  });
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(fitting, is_better)) std::erase_if(fitting, std::not_fn(is_better));
  };
  prefer([&](const Numbering& one) {
    return !model.count &&
           std::ranges::any_of(model.seen, [&](std::int64_t label) { return one.map[label] >= 0; });
  });
  prefer([&](const Numbering& one) { return model.gives_ids == one.is_by_id; });
  constexpr const char* kRemedy =
      "give --class-map with each category's name and its class's index, or --label-offset 1 if "
      "the first class is the background";
  if (fitting.empty())
    reject("the model has {}, and {} has {} categories with ids from {} to {}; {}",
           model.count
               ? fmt::format("{} classes", *model.count)
               : fmt::format("classes from {} to {}", *model.seen.begin(), *model.seen.rbegin()),
           quote(labels.source), labels.categories.size(), labels.categories.front().id,
           labels.categories.back().id, kRemedy);
  const CategoryMap& first = fitting.front().map;
  for (const auto& [other, is_by_id] : fitting) {
    const auto differs = [&, &rival = other](std::int64_t label) {
      return std::max(first[label], -1) != std::max(rival[label], -1);
    };
    if (model.count ? std::ranges::any_of(
                          std::views::iota(std::int64_t{0}, std::ssize(first.places)), differs)
                    : std::ranges::any_of(model.seen, differs))
      reject("the model's classes are ambiguous: they could follow {} or {}; {}", first.source,
             other.source, kRemedy);
  }
  return first;
}

}  // namespace

CategoryMap map_categories(const data::ObjectLabels& labels, const ClassEvidence& model,
                           const LabelOptions& options) {
  if (!options.class_map.empty()) return from_file(labels, options);
  if (options.offset != 0) {
    CategoryMap map = in_id_order(labels.categories, options.offset);
    if (model.count && *model.count != map.places.size())
      reject("--label-offset {}: the model has {} classes, and the labels have {} categories",
             options.offset, *model.count, labels.categories.size());
    return map;
  }
  const bool has_names =
      !are_placeholders(model.names) && !are_placeholders(names_of(labels.categories));
  if (has_names && model.count.value_or(model.names.size()) == model.names.size())
    return from_model(labels, model.names);
  ClassEvidence counted = model;
  if (!counted.count && !model.names.empty()) counted.count = model.names.size();
  return by_numbering(labels, counted);
}

}  // namespace trtdyno::tasks
