#pragma once

#include <string>

#include "core/json.hpp"

namespace trtdyno::report {

/// Fills the page's template. Tables and charts come as HTML, and all else as plain text.
std::string lay_out_page(const Json& page);

}  // namespace trtdyno::report
