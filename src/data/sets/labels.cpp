#include "data/sets/labels.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/text_file.hpp"
#include "data/sets/class_index.hpp"
#include "data/sets/image_list.hpp"

namespace trtdyno::data {
namespace {

struct Request {
  const Names& images;
  const LabelOptions& options;
  std::int64_t classes;
  const Names& own_names;
  const Reporter& reporter;
};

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
  ClassIndex classes("the names' order");
  std::int64_t index = 0;
  for (const std::string& name : names) classes.add(name, index++);
  return classes;
}

ClassIndex as_numbers(const std::set<std::string>& names) {
  ClassIndex classes("the names, which are numbers");
  for (const std::string& name : names) classes.add(name, to_index(name).value_or(0));
  return classes;
}

ClassIndex infer_classes(const std::set<std::string>& names, const Request& request) {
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

void check_length(const ClassIndex& classes, const Request& request) {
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

/// `name_of` gives an image's class by its name.
template <class NameOf>
Labels by_name(NameOf name_of, std::optional<ClassIndex> classes, const Request& request) {
  std::set<std::string> names;
  for (std::size_t image = 0; image < request.images.size(); ++image) names.insert(name_of(image));
  if (!classes) classes = infer_classes(names, request);
  check_length(*classes, request);
  Labels labels{.source = classes->source()};
  for (std::size_t image = 0; image < request.images.size(); ++image) {
    const std::string name = name_of(image);
    labels.add(classes->index_of(name), request.options.offset, request.classes,
               request.images[image]);
    labels.names.try_emplace(labels.indices.back(), name);
  }
  return labels;
}

Labels by_list(const Names& listed, std::optional<ClassIndex> classes, const Request& request) {
  const auto is_number = [](const std::string& label) { return to_index(label).has_value(); };
  const auto numbers = std::ranges::count_if(listed, is_number);
  if (classes || numbers == 0) {
    if (!classes && std::ssize(std::set(listed.begin(), listed.end())) == request.classes)
      request.reporter.note(
          "classes-sorted",
          "the labels are names: numbering them in sorted order (set it with --class-map)");
    Labels labels =
        by_name([&](std::size_t image) { return listed[image]; }, std::move(classes), request);
    labels.source = request.options.list.string() + ", through " + labels.source;
    return labels;
  }
  Labels labels{.source = request.options.list.string()};
  for (std::size_t image = 0; image < listed.size(); ++image) {
    const auto index = to_index(listed[image]);
    if (!index)
      reject("{}: the label of {} is {}, and others are indices; correct it", quote(labels.source),
             quote(request.images[image]), quote(listed[image]));
    labels.add(*index, request.options.offset, request.classes, request.images[image]);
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

Labels label_images(const Names& images, const LabelOptions& options, std::int64_t classes,
                    const Names& own_names, const Reporter& reporter) {
  const Request request{images, options, classes, own_names, reporter};
  std::optional<ClassIndex> index;
  if (!options.class_map.empty()) index = ClassIndex::from_map(options.class_map);
  if (!options.list.empty()) {
    const std::vector<Row> rows = read_rows(read_text_file(options.list));
    if (const auto listed = read_image_list(rows, images, options.list, reporter))
      return by_list(*listed, index, request);
    if (index) reject("--labels and --class-map both give the classes; keep one");
    index = ClassIndex::from_list(rows, options.list);
  }
  Labels labels =
      by_name([&](std::size_t image) { return folder_of(images[image]); }, index, request);
  if (!index)
    reporter.note("classes-found",
                  "the folders' classes come from {source} (set them with --labels)",
                  fmt::arg("source", labels.source));
  return labels;
}

}  // namespace trtdyno::data
