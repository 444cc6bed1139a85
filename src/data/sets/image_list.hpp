#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"
#include "data/sets/text_table.hpp"

namespace trtdyno::data {

/// Each image's label, from rows of a name and a label or, for a flat folder, of a label alone.
/// Nothing if the rows are no such list. Rejects one that leaves an image without a label.
std::optional<Names> read_image_list(const std::vector<Row>& rows, const Names& images,
                                     const fs::path& path, const Reporter& reporter);

}  // namespace trtdyno::data
