#pragma once

#include "core/json_reading.hpp"
#include "data/sets/image_set.hpp"

namespace trtdyno::data {

/// Images, each with a mask or a target in another folder.
struct ImagePairs {
  std::shared_ptr<const ImageSet> images;
  std::vector<fs::path> partners;
  fs::path folder;

  /// Of the partners' contents.
  std::string hash() const;
};

/// A partner has the image's path under `folder`, with any extension. As in DIV2K, the image's name
/// may end in a scale such as "x4" that the partner's lacks. `noun` is for messages.
ImagePairs open_image_pairs(const std::string& source, const fs::path& folder, const char* noun,
                            const Reporter& reporter);

/// What `decode` makes of the file's bytes. Its error names the file.
template <class Decode>
auto read_partner(const fs::path& file, const Decode& decode) {
  return read_or_reject("cannot read " + quote(file.string()), "",
                        [&] { return decode(read_file(file).view()); });
}

}  // namespace trtdyno::data
