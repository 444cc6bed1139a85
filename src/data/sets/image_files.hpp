#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"

namespace trtdyno::data {

/// The images under `folder`, by their paths from it, in order. An image is a file that has an
/// image's content, or its name: a broken one is thus reported, not passed over. Links are
/// followed, and hidden files and folders are left out.
Names find_images(const fs::path& folder, const Reporter& reporter);

bool is_named_as_image(const fs::path& file);
/// By its name, or else by its first bytes.
bool is_image(const fs::directory_entry& file);

}  // namespace trtdyno::data
