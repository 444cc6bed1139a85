#include "data/objects/yolo_set.hpp"

#include <yaml-cpp/yaml.h>

#include <sstream>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "data/labels/text_table.hpp"
#include "data/sets/image_files.hpp"

namespace trtdyno::data {
namespace {

/// Ultralytics allows this much for rounding.
constexpr double kSlack = 0.01;

template <class Read>
auto read_yaml(const fs::path& path, const Read& read) {
  try {
    const YAML::Node root = YAML::Load(read_text_file(path));
    if (!root.IsMap())
      reject("{} is no data.yaml, which has the keys val and names", quote(path.string()));
    std::set<std::string> keys;
    for (const auto& entry : root) {
      if (!keys.insert(entry.first.Scalar()).second)
        reject("{} gives {} twice; keep one", quote(path.string()), quote(entry.first.Scalar()));
    }
    return read(root);
  } catch (const YAML::Exception& error) {
    reject("line {} of {} cannot be read: {}", error.mark.line + 1, quote(path.string()),
           printable(error.msg));
  }
}

bool is_given(const YAML::Node& node) { return node.IsDefined() && !node.IsNull(); }

/// Under `path`, which starts from the file's folder or from the one above. Roboflow writes "../"
/// before folders that lie beside the file.
fs::path resolve(const fs::path& yaml, const std::string& root, std::string entry) {
  std::ranges::replace(entry, '\\', '/');
  const fs::path folder = yaml.parent_path().empty() ? "." : yaml.parent_path();
  std::vector<fs::path> places{folder / root / entry, folder / ".." / root / entry, folder / entry};
  if (root.empty()) places.resize(1);
  if (entry.starts_with("../")) places.push_back(folder / entry.substr(3));
  const auto found = std::ranges::find_if(places, path_exists);
  if (found == places.end())
    reject("{} names {}, which does not exist; correct its path", quote(yaml.string()),
           quote(places.front().lexically_normal().string()));
  return *found;
}

void add_images(const fs::path& source, std::vector<fs::path>& files, const Reporter& reporter) {
  if (is_folder(source)) {
    for (const std::string& name : find_images(source, reporter)) files.push_back(source / name);
    return;
  }
  for (const ListLine& line : read_list(read_text_file(source))) {
    files.push_back(source.parent_path() / join(split(line.text, "\\"), "/"));
    if (!path_exists(files.back()))
      reject("line {} of {} names {}, which does not exist", line.number, quote(source.string()),
             quote(line.text));
  }
}

std::vector<Category> read_categories(const YAML::Node& root, const fs::path& yaml) {
  constexpr std::int64_t kMostClasses = 100'000;
  const YAML::Node names = root["names"];
  std::map<std::int64_t, std::string> by_index;
  const std::int64_t count = is_given(root["nc"]) ? root["nc"].as<std::int64_t>() : -1;
  for (std::int64_t index = 0; !is_given(names) && index < std::min(count, kMostClasses); ++index)
    by_index[index] = std::to_string(index);
  for (const auto& entry : names) {
    const std::int64_t index =
        names.IsMap() ? entry.first.as<std::int64_t>() : std::ssize(by_index);
    by_index[index] = names.IsMap() ? entry.second.as<std::string>() : entry.as<std::string>();
  }
  if (by_index.empty() || by_index.begin()->first != 0 ||
      by_index.rbegin()->first + 1 != std::ssize(by_index) ||
      (is_given(names) && names.size() != by_index.size()))
    reject("{} needs `names`, with one for each class from 0 on", quote(yaml.string()));
  if (count >= 0 && count != std::ssize(by_index))
    reject("{} has nc: {}, and {} names; correct one", quote(yaml.string()), count,
           by_index.size());
  std::vector<Category> categories;
  for (const auto& [index, name] : by_index) categories.push_back({index, name});
  return categories;
}

/// The last folder "images" becomes "labels".
fs::path label_file_of(const fs::path& image) {
  std::string path = fs::absolute(image).lexically_normal().replace_extension(".txt");
  if (const std::size_t at = path.rfind("/images/"); at != std::string::npos)
    path.replace(at, 8, "/labels/");
  return path;
}

/// A class, and then a box's centre and size or a polygon's corners, as shares of the image.
Object read_object(const std::string& line, ImageSize size, std::size_t classes) {
  std::vector<double> numbers;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    const auto number = to_number(word);
    if (!number) reject("{} is no number", quote(word));
    numbers.push_back(*number);
  }
  if (numbers.size() < 5 || numbers.size() % 2 == 0)
    reject("it has {}; expected a class, x, y, width and height", plural(numbers.size(), "number"));
  if (numbers[0] != std::floor(numbers[0]) || numbers[0] < 0 ||
      numbers[0] >= static_cast<double>(classes))
    reject("it has the class {:g}, and data.yaml names 0 to {}", numbers[0], classes - 1);
  const std::span<const double> shares = std::span(numbers).subspan(1);
  if (!std::ranges::all_of(shares,
                           [](double share) { return share >= -kSlack && share <= 1 + kSlack; }) ||
      (shares.size() == 4 && std::min(shares[2], shares[3]) < 0))
    reject("its coordinates must be shares of the image, from 0 to 1");

  Object object{.category = static_cast<std::int32_t>(numbers[0])};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    double low = shares.size() == 4 ? shares[axis] - shares[axis + 2] / 2 : shares[axis];
    double high = shares.size() == 4 ? low + shares[axis + 2] : low;
    for (std::size_t at = axis; shares.size() > 4 && at < shares.size(); at += 2) {
      low = std::min(low, shares[at]);
      high = std::max(high, shares[at]);
    }
    const int side = axis == 0 ? size.width : size.height;
    object.box.at(axis) = low * side;
    object.box.at(axis + 2) = (high - low) * side;
  }
  object.area = object.box[2] * object.box[3];
  return object;
}

/// A line that comes twice counts once, as in Ultralytics.
std::vector<Object> read_objects(const fs::path& file, ImageSize size, std::size_t classes) {
  std::vector<Object> objects;
  std::set<std::string> seen;
  for (const ListLine& line : read_list(read_text_file(file))) {
    try {
      if (seen.insert(line.text).second) objects.push_back(read_object(line.text, size, classes));
    } catch (const InputError& error) {
      reject("line {} of {}: {}", line.number, quote(file.string()), error.what());
    }
  }
  return objects;
}

/// The number in a name that is one, as COCO's are; else the name without its extension; else,
/// where that would not tell them apart, the whole of it.
void give_ids(std::vector<LabelledImage>& images) {
  std::set<std::string> ids;
  for (LabelledImage& image : images) {
    const std::string stem = fs::path(image.file).stem();
    const auto number = to_integer(stem);
    ids.insert(image.id = number ? std::to_string(*number) : dump(Json(stem)));
  }
  if (ids.size() == images.size()) return;
  for (LabelledImage& image : images) image.id = dump(Json(image.file));
}

}  // namespace

bool is_yolo_source(const fs::path& path) {
  return holds(Names{".yaml", ".yml"}, lowercase(path.extension().string()));
}

std::unique_ptr<ImageSet> open_yolo_images(const fs::path& yaml, Split split,
                                           const Reporter& reporter) {
  std::vector<fs::path> files;
  read_yaml(yaml, [&](const YAML::Node& root) {
    const YAML::Node part =
        root[split == Split::training && is_given(root["train"]) ? "train" : "val"];
    if (!is_given(part))
      reject("{} has no `val`, the folder of the images to score; add it", quote(yaml.string()));
    for (const std::string& entry :
         part.IsSequence() ? part.as<Names>() : Names{part.as<std::string>()})
      add_images(resolve(yaml, is_given(root["path"]) ? root["path"].as<std::string>() : "", entry),
                 files, reporter);
  });
  const fs::path folder = fs::absolute(yaml).lexically_normal().parent_path();
  std::set<std::string> names;
  for (const fs::path& file : files)
    names.insert(fs::absolute(file).lexically_normal().lexically_relative(folder));
  return std::make_unique<ImageSet>(folder, Names(names.begin(), names.end()));
}

ObjectLabels read_yolo_labels(const fs::path& yaml, const ImageSet& images,
                              const Reporter& reporter) {
  ObjectLabels labels{.source = yaml.string(),
                      .categories = read_yaml(yaml, [&](const YAML::Node& root) {
                        return read_categories(root, yaml);
                      })};
  const std::vector<ImageSize>& sizes = images.sizes(true);
  std::size_t without_file = 0;
  for (std::size_t at = 0; at < images.size(); ++at) {
    reporter.throw_if_cancelled();
    labels.images.push_back({.file = images.name_of(at), .size = sizes[at]});
    const fs::path file = label_file_of(images.path_of(at));
    std::error_code ignored;
    const bool has_file = fs::exists(fs::symlink_status(file, ignored));
    labels.objects.push_back(has_file ? read_objects(file, sizes[at], labels.categories.size())
                                      : std::vector<Object>());
    without_file += has_file ? 0 : 1;
  }
  if (without_file == images.size())
    reject("no image of {} has labels, such as {}; put the folder `labels` beside `images`",
           quote(yaml.string()), quote(label_file_of(images.path_of(0)).string()));
  if (without_file > 0)
    reporter.note("images-without-labels",
                  "{images} of the images have no file of labels, and count as holding no object",
                  fmt::arg("images", without_file));
  give_ids(labels.images);
  return labels;
}

}  // namespace trtdyno::data
