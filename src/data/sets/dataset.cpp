#include "data/sets/dataset.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/array_file.hpp"
#include "data/objects/yolo_set.hpp"
#include "data/sets/download.hpp"
#include "data/sets/image_files.hpp"
#include "data/tensor_files.hpp"
#include "data/text/text_set.hpp"
#include "data/text/tokeniser.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kNamedSet = "dataset:";

fs::path imagenette(Split split, const Reporter& reporter) {
  const std::string mirror = environment("TRTDYNO_IMAGENETTE_URL");
  const Archive archive{
      .url = mirror.empty() ? "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz"
                            : mirror,
      .sha256 = "569b4497c98db6dd29f335d1f109cf315fe127053cedf69010d047f0188e158c",
      .bytes = 341'663'724,
      .folder = "imagenette2-320"};
  if (cache_folder().empty()) reject("there is nowhere to keep ImageNette; set XDG_CACHE_HOME");
  return fetch_once(archive, cache_folder() / "datasets", reporter) /
         (split == Split::training ? "train" : "val");
}

}  // namespace

Places Dataset::spread(std::size_t count) const {
  const std::size_t width = samples_in_row();
  Places places;
  for (const std::size_t row : data::spread(count / width, size() / width)) {
    for (std::size_t at = 0; at < width; ++at) places.push_back(row * width + at);
  }
  return places;
}

bool is_image_source(const fs::path& path) {
  if (is_yolo_source(path)) return true;
  if (!is_folder(path))
    return path_exists(path) && !is_tensor_file(path) && is_image(fs::directory_entry(path));
  return list_array_files(path).empty() || !find_images(path, Reporter()).empty();
}

std::unique_ptr<Dataset> open_dataset(const std::string& source, Split split,
                                      std::string_view option, const std::vector<Port>& inputs,
                                      const Reporter& reporter) {
  if (source.empty())
    reject(
        "give {} with a folder of images, a data.yaml, a file of text, a .npz file or "
        "dataset:imagenette",
        option);
  if (is_yolo_source(source) && path_exists(source))
    return open_yolo_images(source, split, reporter);
  if (is_text_source(source) && path_exists(source)) {
    require_tokeniser(source);
    return std::make_unique<TextSet>(read_text_rows(source), false);
  }
  if (path_exists(source) && is_image_source(source)) return open_images(source, reporter);
  if (path_exists(source)) return open_arrays(source, inputs);
  if (!source.starts_with(kNamedSet)) reject("{}: {} does not exist", option, quote(source));
  require_choice(option, source, {"dataset:imagenette"});
  return open_images(imagenette(split, reporter), reporter);
}

std::size_t samples_to_read(const Dataset& set, std::optional<std::size_t> asked, std::size_t usual,
                            const Reporter& reporter) {
  if (asked == 0U) reject("the number of samples must be at least 1");
  const std::size_t rows = set.size() / set.samples_in_row();
  if (asked > rows)
    reporter.warn("few-data", "the data have only {0}", plural(rows, "sample"),
                  fmt::arg("samples", rows));
  return std::min(asked.value_or(usual), rows) * set.samples_in_row();
}

}  // namespace trtdyno::data
