#include "data/sets/image_pairs.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/labels/text_table.hpp"
#include "data/sets/image_files.hpp"

namespace trtdyno::data {
namespace {

std::string without_extension(const std::string& name) {
  return composed(fs::path(name).replace_extension());
}

std::string without_scale(std::string stem) {
  if (stem.size() > 2 && stem[stem.size() - 2] == 'x' && stem.back() >= '2' && stem.back() <= '8')
    stem.resize(stem.size() - 2);
  return stem;
}

}  // namespace

std::string ImagePairs::hash() const {
  return hash_of([&](const ByteSink& sink) {
    for (const fs::path& file : partners) sink(read_file(file).view());
  });
}

ImagePairs open_image_pairs(const std::string& source, const fs::path& folder, const char* noun,
                            const Reporter& reporter) {
  if (!is_folder(folder))
    reject("give --labels with the folder that has a {} for each image", noun);
  if (!path_exists(source) || !is_image_source(source))
    reject("give --data with a folder of images; {} is none", quote(source));
  ImagePairs pairs{.images = open_images(source, reporter), .folder = folder};
  std::multimap<std::string, std::string> by_stem;
  for (const std::string& name : find_images(folder, reporter))
    by_stem.emplace(without_extension(name), name);
  for (const std::string& image : pairs.images->names()) {
    std::string stem = without_extension(image);
    if (!by_stem.contains(stem)) stem = without_scale(stem);
    if (by_stem.count(stem) != 1)
      reject("{} has {} {} for {}; it needs just one, with the same name", quote(folder.string()),
             by_stem.contains(stem) ? "more than one" : "no", noun, quote(image));
    pairs.partners.push_back(folder / by_stem.find(stem)->second);
  }
  return pairs;
}

}  // namespace trtdyno::data
