#pragma once

#include <string>

#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// The findings, the roofline, the slowest layers and the engine's graph, as HTML. Empty for a
/// result with no explanation.
std::string explanation_html(const Result& result);

}  // namespace trtdyno::report
