#include "data/sets/image_list.hpp"

#include <unordered_map>

#include "core/fail.hpp"

namespace trtdyno::data {
namespace {

/// Finds an image by its path, by a path that ends in it, by its file's name or, in a flat folder,
/// by that name without the extension.
class ImageFinder {
 public:
  ImageFinder(const Names& images, bool flat) {
    for (std::size_t index = 0; index < images.size(); ++index) {
      const fs::path path = images[index];
      add(images[index], index);
      add(flat ? path.stem() : path.filename(), index);
    }
  }

  std::optional<std::size_t> find(std::string name) const {
    std::ranges::replace(name, '\\', '/');
    for (std::size_t start = 0;; start = name.find('/', start) + 1) {
      if (const auto found = known_.find(name.substr(start)); found != known_.end())
        return found->second;
      if (name.find('/', start) == std::string::npos) return std::nullopt;
    }
  }

 private:
  void add(const std::string& name, std::size_t index) {
    const auto [entry, fresh] = known_.emplace(name, index);
    if (!fresh && entry->second != index) entry->second.reset();
  }

  /// Empty for a name that several images share.
  std::unordered_map<std::string, std::optional<std::size_t>> known_;
};

/// The image that a row names, with its label. A label may look like a name without its extension,
/// so a whole name wins.
std::optional<std::pair<std::size_t, std::string>> entry_in(const Row& row,
                                                            const ImageFinder& finder,
                                                            const fs::path& path) {
  auto pairs = pairs_in(row);
  std::ranges::stable_partition(pairs, [](const auto& pair) { return !to_index(pair.first); });
  for (const auto& [name, label] : pairs) {
    if (const auto image = finder.find(name);
        image && (name == pairs.front().first || !to_index(name)))
      return std::pair{*image, label};
  }
  if (row.cells.size() > 2 && std::ranges::any_of(row.cells, [&](const std::string& cell) {
        return finder.find(cell).has_value();
      }))
    reject("line {} of {} has {} columns; keep the image's name and its label", row.line,
           quote(path.string()), row.cells.size());
  return std::nullopt;
}

Names labels_alone(const std::vector<Row>& rows, const Names& images, const fs::path& path,
                   const Reporter& reporter) {
  const auto is_label = [](const Row& row) {
    return row.cells.size() == 1 && to_index(row.cells.front());
  };
  Names labels;
  // Headings come before the first label.
  for (auto row = std::ranges::find_if(rows, is_label); row != rows.end(); ++row)
    labels.push_back(row->cells.front());
  if (labels.size() != images.size()) {
    reject(
        "the images are in no class folders, and {} neither names them nor has an index for each "
        "of the {}; give lines such as \"{} 3\"",
        quote(path.string()), images.size(), printable(images.front()));
  }
  reporter.note("labels-by-order",
                "{path:?} names no images: pairing its lines with them in the order of their names",
                fmt::arg("path", path.string()));
  return labels;
}

}  // namespace

std::optional<Names> read_image_list(const std::vector<Row>& rows, const Names& images,
                                     const fs::path& path, const Reporter& reporter) {
  const bool flat =
      std::ranges::none_of(images, [](const std::string& image) { return contains(image, "/"); });
  const ImageFinder finder(images, flat);
  Names labels(images.size());
  for (const Row& row : rows) {
    const auto entry = entry_in(row, finder, path);
    if (!entry) continue;
    std::string& label = labels[entry->first];
    if (!label.empty() && label != entry->second)
      reject("line {} of {} gives {} a second label; keep one", row.line, quote(path.string()),
             quote(images[entry->first]));
    label = entry->second;
  }
  const auto unlabelled = static_cast<std::size_t>(std::ranges::count(labels, ""));
  if (unlabelled == images.size())
    return flat ? std::optional(labels_alone(rows, images, path, reporter)) : std::nullopt;
  if (unlabelled > 0) {
    reject("{} has no label for {}, such as {}; add them, or move the images away",
           quote(path.string()), plural(unlabelled, "image"),
           quote(images[static_cast<std::size_t>(std::ranges::find(labels, "") - labels.begin())]));
  }
  if (const std::size_t spare = rows.size() - images.size(); spare > 1)
    reporter.note("spare-labels", "{lines} lines of {path:?} name no image in the folder",
                  fmt::arg("lines", spare), fmt::arg("path", path.string()));
  return labels;
}

}  // namespace trtdyno::data
