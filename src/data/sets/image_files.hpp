#pragma once

#include "core/files.hpp"
#include "core/reporter.hpp"

namespace trtdyno::data {

/// The images under `folder`, by their paths from it, in order. An image is a file that has an
/// image's content, or its name: a broken one is thus reported, not passed over. Links are
/// followed, and hidden files and folders are left out.
Names find_images(const fs::path& folder, const Reporter& reporter);

}  // namespace trtdyno::data
