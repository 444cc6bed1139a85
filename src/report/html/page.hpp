#pragma once

#include "report/collection.hpp"

namespace trtdyno::report {

/// One page, with no script and nothing to fetch.
std::string to_html(const Collection& all);

}  // namespace trtdyno::report
