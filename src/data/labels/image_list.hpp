#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"
#include "data/labels/text_table.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// Each image's label, from lines that name images or, for a flat folder, that hold a label alone.
/// Nothing if the lines are no such list. Rejects one that leaves an image without a label.
std::optional<Names> read_image_list(const std::vector<ListLine>& lines, const Names& images,
                                     const LabelOptions& options, const Reporter& reporter);

}  // namespace trtdyno::data
