#include "data/labels/labels.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/text_file.hpp"
#include "data/labels/class_files.hpp"
#include "data/labels/class_index.hpp"
#include "data/labels/image_list.hpp"

namespace trtdyno::data {
namespace {

constexpr const char* kSortedOrder = "the names' order";

bool is_in_folder(const std::string& image) { return contains(image, "/"); }

std::string folder_of(const std::string& image) {
  if (!is_in_folder(image))
    reject(
        "{} is in no class's folder; move it, or give --labels with a list of each image's label",
        quote(image));
  return image.substr(0, image.find('/'));
}

/// Sorted by name, as torchvision's ImageFolder numbers them.
ClassIndex in_order(const std::set<std::string>& names) {
  ClassIndex classes(kSortedOrder);
  std::int64_t index = 0;
  for (const std::string& name : names) classes.add(name, index++);
  return classes;
}

ClassIndex as_numbers(const std::set<std::string>& names) {
  ClassIndex classes("the names, which are numbers");
  for (const std::string& name : names) classes.add(name, to_index(name).value_or(0));
  return classes;
}

ClassIndex infer_classes(const std::set<std::string>& names, const LabelRequest& request) {
  if (ClassIndex own = ClassIndex::from_names(request.own_names);
      request.options.offset == 0 &&
      std::ranges::all_of(names, [&](const std::string& name) { return own.knows(name); }))
    return own;
  const bool complete = std::ssize(names) + request.options.offset == request.classes;
  const auto is_number = [](const std::string& name) { return to_index(name).has_value(); };
  if (std::ranges::all_of(names, is_number)) {
    if (complete && !std::ranges::is_sorted(names, {}, to_index)) {
      request.reporter.warn(
          "names-as-indices",
          "the classes' names are taken as their indices; a model trained with torchvision's "
          "ImageFolder has them in the order 0, 1, 10, and needs --labels");
    }
    return as_numbers(names);
  }
  if (complete) return in_order(names);
  ClassIndex imagenette = ClassIndex::imagenette();
  if (std::ranges::all_of(names, [&](const std::string& name) { return imagenette.knows(name); }))
    return imagenette;
  reject(
      "the data have {} classes, such as {}, and the model has {}, so their indices are not known; "
      "give --labels with "
      "the model's classes, one a line, or --class-map",
      names.size(), quote(*names.begin()), request.classes);
}

void check_length(const ClassIndex& classes, const LabelRequest& request) {
  const std::int64_t spare =
      request.classes - classes.length().value_or(request.classes - request.options.offset);
  if (spare == request.options.offset) return;
  const char* remedy = "give the model's own classes, one a line, or --class-map";
  if (spare == 0) remedy = "leave out --label-offset";
  if (spare == 1) remedy = "if the model's first class is the background, give --label-offset 1";
  if (spare == -1)
    remedy =
        "if the first line is a heading or the background, remove it, or give --label-offset -1";
  reject("{} has {} classes, and the model has {}; {}", printable(classes.source()),
         request.classes - spare, request.classes, remedy);
}

Labels by_name(const Names& listed, const ClassIndex& classes, const LabelRequest& request) {
  check_length(classes, request);
  Labels labels{.source = classes.source()};
  for (std::size_t at = 0; at < listed.size(); ++at) {
    labels.add(classes.index_of(listed[at]), request.options.offset, request.classes,
               request.samples[at]);
    labels.names.try_emplace(labels.indices.back(), listed[at]);
  }
  return labels;
}

/// Numbers are indices, unless the model's classes have those numbers as their names.
void require_no_numbers_as_names(const std::set<std::string>& names, const LabelRequest& request) {
  const ClassIndex own = ClassIndex::from_names(request.own_names);
  if (request.options.offset != 0 || own.fit_to(names).first > 0) return;
  for (const std::string& name : names) {
    if (own.index_of(name) != to_index(name))
      reject(
          "the label {} could be an index, or the model's name for its class {}; say which with "
          "--class-map",
          quote(name), own.index_of(name));
  }
}

Labels by_index(const Names& listed, const std::string& source, const LabelRequest& request) {
  Labels labels{.source = source};
  for (std::size_t at = 0; at < listed.size(); ++at) {
    const auto index = to_index(listed[at]);
    if (!index)
      reject("{}: the label of {} is {}, and others are indices; correct it", printable(source),
             quote(request.samples[at]), quote(listed[at]));
    labels.add(*index, request.options.offset, request.classes, request.samples[at]);
  }
  return labels;
}

}  // namespace

void Labels::add(std::int64_t index, int offset, std::int64_t classes, const std::string& sample) {
  if (index + offset < 0 || index + offset >= classes) {
    reject(
        "{} has the class {}, and the model's are 0 to {}; check the labels, or give "
        "--label-offset (-1 for labels that count from 1)",
        quote(sample), index + offset, classes - 1);
  }
  indices.push_back(static_cast<std::int32_t>(index + offset));
}

Labels label_samples(const Names& listed, const std::string& source, const LabelRequest& request) {
  const std::set names(listed.begin(), listed.end());
  const fs::path& map = request.options.class_map;
  if (map.empty() && std::ranges::any_of(names, [](const std::string& name) {
        return to_index(name).has_value();
      })) {
    require_no_numbers_as_names(names, request);
    return by_index(listed, source, request);
  }
  const ClassIndex classes =
      map.empty() ? infer_classes(names, request) : read_class_map(map, names);
  if (classes.source() == kSortedOrder)
    request.reporter.note(
        "classes-sorted",
        "the labels are names: numbering them in sorted order (set it with --class-map)");
  Labels labels = by_name(listed, classes, request);
  labels.source = source + ", through " + labels.source;
  return labels;
}

Labels label_images(const LabelRequest& request) {
  const LabelOptions& options = request.options;
  std::vector<ListLine> lines;
  if (!options.list.empty()) {
    lines = read_list(read_text_file(options.list));
    if (const auto listed = read_image_list(lines, request.samples, options, request.reporter))
      return label_samples(*listed, options.list.string(), request);
    if (!options.class_map.empty())
      reject("--labels and --class-map both give the classes; keep one");
  }
  if (!options.column.empty())
    reject("--label-column needs --labels with a table that names the images");

  Names folders;
  std::ranges::transform(request.samples, std::back_inserter(folders), folder_of);
  const std::set names(folders.begin(), folders.end());
  if (!options.list.empty())
    return by_name(folders, read_class_list(lines, options.list, names), request);
  if (!options.class_map.empty())
    return by_name(folders, read_class_map(options.class_map, names), request);
  Labels labels = by_name(folders, infer_classes(names, request), request);
  request.reporter.note("classes-found",
                        "the folders' classes come from {source} (set them with --labels)",
                        fmt::arg("source", labels.source));
  return labels;
}

}  // namespace trtdyno::data
