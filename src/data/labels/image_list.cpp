#include "data/labels/image_list.hpp"

#include <cstring>
#include <unordered_map>

#include "core/fail.hpp"

namespace trtdyno::data {
namespace {

using Lines = std::vector<ListLine>;

/// Finds an image by its path, by a path that ends in it, by its file's name or, in a flat folder,
/// by that name without the extension.
class ImageFinder {
 public:
  ImageFinder(const Names& images, bool flat) {
    for (std::size_t index = 0; index < images.size(); ++index) {
      const fs::path path = composed(images[index]);
      add(path, index);
      add(flat ? path.stem() : path.filename(), index);
    }
  }

  std::optional<std::size_t> find(const std::string& cell) const {
    std::string name = composed(cell);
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

/// One way to read the lines, with a column that may name the images.
struct Reading {
  const Lines* lines;
  std::size_t column;
  std::size_t images = 0;
  bool has_words = false;

  std::optional<std::size_t> image_in(const ListLine& line, const ImageFinder& finder) const {
    return line.cells.size() > std::max<std::size_t>(column, 1) ? finder.find(line.cells[column])
                                                                : std::nullopt;
  }
};

void add_readings(const Lines& lines, const ImageFinder& finder, std::vector<Reading>& readings) {
  std::size_t columns = 0;
  for (const ListLine& line : lines) columns = std::max(columns, line.cells.size());
  for (std::size_t column = 0; column < columns; ++column) {
    Reading reading{&lines, column};
    std::set<std::size_t> named;
    for (const ListLine& line : lines) {
      const auto image = reading.image_in(line, finder);
      if (!image) continue;
      named.insert(*image);
      reading.has_words = reading.has_words || !to_index(line.cells[column]);
    }
    reading.images = named.size();
    if (!named.empty()) readings.push_back(reading);
  }
}

/// The line above the first that names an image, if it has as many cells and no number.
Names heading_of(const Reading& reading, const ImageFinder& finder) {
  const Lines& lines = *reading.lines;
  const auto first = std::ranges::find_if(
      lines, [&](const ListLine& line) { return reading.image_in(line, finder).has_value(); });
  const auto heading = std::ranges::find_if(lines.begin(), first, [&](const ListLine& line) {
    return line.cells.size() == first->cells.size() &&
           std::ranges::none_of(
               line.cells, [](const std::string& cell) { return to_index(cell).has_value(); }) &&
           !contains(line.cells[reading.column], ".") &&
           std::ranges::count(line.cells, "") + 1 < std::ssize(line.cells);
  });
  return heading == first ? Names() : heading->cells;
}

/// Labels and row numbers may look like names without their extension. So a column that is more
/// than numbers wins, then one that is headed as neither, and then the one that names most images.
Reading choose_reading(std::vector<Reading> readings, const ImageFinder& finder,
                       const LabelOptions& options) {
  const auto merit = [&](const Reading& reading) {
    const Names heading = heading_of(reading, finder);
    const std::string own = heading.empty() ? "file" : heading[reading.column];
    const bool is_other = heads_labels(own) || heads_row_numbers(own) || own == options.column;
    return std::tuple(reading.has_words, !is_other, reading.images);
  };
  std::ranges::stable_sort(readings, std::greater(), merit);
  const Reading& best = readings.front();
  for (const Reading& other : readings) {
    if (other.column != best.column && !best.has_words && merit(other) == merit(best))
      reject(
          "columns {} and {} of {} could both name the images; give the names their extensions, or "
          "add a heading such as \"file,label\"",
          best.column + 1, other.column + 1, quote(options.list.string()));
  }
  return best;
}

std::size_t label_column(const Reading& reading, const ImageFinder& finder,
                         const LabelOptions& options, const Reporter& reporter) {
  std::set<std::size_t> filled;
  for (const ListLine& line : *reading.lines) {
    if (!reading.image_in(line, finder)) continue;
    for (std::size_t at = 0; at < line.cells.size(); ++at) {
      if (at != reading.column && !line.cells[at].empty()) filled.insert(at);
    }
  }
  const std::string file = options.list.string();
  const Names heading = heading_of(reading, finder);
  if (heading.empty() && !options.column.empty())
    reject("--label-column: {} has no heading", quote(file));
  if (heading.empty() && filled.size() != 1)
    reject(
        "{} has {} columns and no heading; add one such as \"file,label\", or keep just the "
        "image's name and its label",
        quote(file), filled.size() + 1);
  if (heading.empty()) return *filled.begin();

  std::erase_if(filled, [&](std::size_t at) { return at >= heading.size(); });
  const std::size_t column =
      find_label_column(heading, {filled.begin(), filled.end()}, options.column, file);
  reporter.note("columns-chosen",
                "taking {0} and the labels from the column {label:?} (set it with --label-column)",
                "the images' names from the column " + quote(heading[reading.column]),
                fmt::arg("label", heading[column]));
  return column;
}

Names labels_alone(const Lines& lines, const Names& images, const LabelOptions& options,
                   const Reporter& reporter) {
  const std::string file = options.list.string();
  const auto is_label = [](const ListLine& line) {
    return to_index(line.cells.front()) &&
           std::ranges::count(line.cells, "") + 1 == std::ssize(line.cells);
  };
  Names labels;
  // Headings come before the first label.
  for (auto line = std::ranges::find_if(lines, is_label); line != lines.end(); ++line)
    labels.push_back(line->cells.front());
  if (labels.size() != images.size() || !options.column.empty())
    reject(
        "the images are in no class folders, and {} neither names them nor has an index for each "
        "of the {}; give lines such as \"{} 3\"",
        quote(file), images.size(), printable(images.front()));
  const auto unordered =
      std::ranges::adjacent_find(images, [](const std::string& a, const std::string& b) {
        return strverscmp(a.c_str(), b.c_str()) > 0;
      });
  if (unordered != images.end())
    reject(
        "{} names no images, and their order is ambiguous: {} comes before {} as text, and after "
        "it as a number; give lines such as \"{} 3\"",
        quote(file), quote(*unordered), quote(*std::next(unordered)), printable(images.front()));
  reporter.note("labels-by-order",
                "{path:?} names no images: pairing its lines with them in the order of their names",
                fmt::arg("path", file));
  return labels;
}

Names labels_by(const Reading& reading, std::size_t column, const ImageFinder& finder,
                const Names& images, const std::string& file) {
  Names labels(images.size());
  for (const ListLine& line : *reading.lines) {
    const auto image = reading.image_in(line, finder);
    if (!image) continue;
    if (column >= line.cells.size() || line.cells[column].empty())
      reject("line {} of {} has no label for {}; add it", line.number, quote(file),
             quote(images[*image]));
    if (!labels[*image].empty() && labels[*image] != line.cells[column])
      reject("line {} of {} gives {} a second label; keep one", line.number, quote(file),
             quote(images[*image]));
    labels[*image] = line.cells[column];
  }
  if (const auto unlabelled = std::ranges::find(labels, ""); unlabelled != labels.end())
    reject("{} has no label for {}, such as {}; add them, or move the images away", quote(file),
           plural(images.size() - reading.images, "image"),
           quote(images[static_cast<std::size_t>(unlabelled - labels.begin())]));
  return labels;
}

}  // namespace

std::optional<Names> read_image_list(const Lines& lines, const Names& images,
                                     const LabelOptions& options, const Reporter& reporter) {
  const bool flat =
      std::ranges::none_of(images, [](const std::string& image) { return contains(image, "/"); });
  const ImageFinder finder(images, flat);
  std::array<Lines, 2> cut{lines, lines};
  for (std::size_t way = 0; way < cut.size(); ++way) {
    for (ListLine& line : cut.at(way)) line.cells = cut_at_space(line.text, way == 0);
  }
  std::vector<Reading> readings;
  add_readings(lines, finder, readings);
  if (readings.empty()) {
    for (const Lines& way : cut) add_readings(way, finder, readings);
  }
  if (readings.empty())
    return flat ? std::optional(labels_alone(lines, images, options, reporter)) : std::nullopt;

  const Reading reading = choose_reading(readings, finder, options);
  const std::string file = options.list.string();
  Names labels =
      labels_by(reading, label_column(reading, finder, options, reporter), finder, images, file);
  if (const std::size_t spare = lines.size() - images.size(); spare > 1)
    reporter.note("spare-labels", "{lines} lines of {path:?} name no image in the folder",
                  fmt::arg("lines", spare), fmt::arg("path", file));
  return labels;
}

}  // namespace trtdyno::data
