#include "data/sets/dataset.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/array_file.hpp"
#include "data/sets/download.hpp"
#include "data/sets/image_files.hpp"
#include "data/tensor_files.hpp"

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

bool is_image_source(const fs::path& path) {
  if (!is_folder(path))
    return path_exists(path) && !is_tensor_file(path) && is_image(fs::directory_entry(path));
  return list_array_files(path).empty() || !find_images(path, Reporter()).empty();
}

std::unique_ptr<Dataset> open_dataset(const std::string& source, Split split,
                                      std::string_view option, const std::vector<Port>& inputs,
                                      const Reporter& reporter) {
  if (source.empty())
    reject("give {} with a folder of images, a .npz file or dataset:imagenette", option);
  if (is_image_source(source)) return open_images(source, reporter);
  if (path_exists(source)) return open_arrays(source, inputs);
  if (!source.starts_with(kNamedSet)) reject("{}: {} does not exist", option, quote(source));
  require_choice(option, source, {"dataset:imagenette"});
  return open_images(imagenette(split, reporter), reporter);
}

std::size_t samples_to_read(const Dataset& set, std::optional<std::size_t> asked, std::size_t usual,
                            const Reporter& reporter) {
  if (asked == 0U) reject("the number of samples must be at least 1");
  if (asked > set.size())
    reporter.warn("few-data", "the data have only {0}", plural(set.size(), "sample"),
                  fmt::arg("samples", set.size()));
  return std::min(asked.value_or(usual), set.size());
}

}  // namespace trtdyno::data
