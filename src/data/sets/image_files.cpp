#include "data/sets/image_files.hpp"

#include <array>
#include <fstream>

#include "core/fail.hpp"
#include "data/images/image.hpp"

namespace trtdyno::data {
namespace {

class Walk {
 public:
  explicit Walk(const Reporter& reporter) : reporter_(reporter) {}

  void enter(const fs::path& folder, const std::string& prefix) {
    if (std::ranges::any_of(open_, [&](const fs::path& above) { return same_file(above, folder); }))
      return;
    reporter_.throw_if_cancelled();
    reporter_.progress({"listing the images", std::to_string(images_.size())});
    open_.push_back(folder);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.') || name == "__MACOSX" || name == "@eaDir") continue;
      if (std::error_code ignored; entry->is_directory(ignored)) {
        enter(entry->path(), prefix + name + "/");
      } else if (is_image(*entry)) {
        images_.push_back(prefix + name);
      } else if (!entry->exists(ignored)) {
        reject("{} is a link that leads nowhere, and may stand for images; mend or remove it",
               quote(entry->path().string()));
      }
    }
    if (error) reject("cannot read the folder {}: {}", quote(folder.string()), error.message());
    open_.pop_back();
  }

  Names finish() {
    std::ranges::sort(images_);
    return std::move(images_);
  }

 private:
  const Reporter& reporter_;
  std::vector<fs::path> open_;
  Names images_;
};

}  // namespace

bool is_named_as_image(const fs::path& file) {
  static const Names extensions{".jpg",  ".jpeg", ".jpe",  ".jfif", ".png",  ".bmp", ".gif",
                                ".webp", ".tif",  ".tiff", ".avif", ".heic", ".ppm", ".pgm"};
  return holds(extensions, lowercase(file.extension().string()));
}

bool is_image(const fs::directory_entry& file) {
  std::error_code ignored;
  if (file.is_other(ignored)) return false;
  if (is_named_as_image(file.path())) return true;
  std::array<char, 16> start{};
  std::ifstream(file.path(), std::ios::binary).read(start.data(), start.size());
  return !image_format(std::as_bytes(std::span(start))).empty();
}

Names find_images(const fs::path& folder, const Reporter& reporter) {
  Walk walk(reporter);
  walk.enter(folder, "");
  return walk.finish();
}

}  // namespace trtdyno::data
