#pragma once

#include <string_view>
#include <vector>

#include "power/sensor.hpp"

namespace trtdyno::power {

/// The rails of each report in tegrastats' output, of any release. A report starts at its RAM
/// field, so dates, prompts and wrapped lines do no harm.
std::vector<std::vector<Rail>> parse_tegrastats(std::string_view text);

}  // namespace trtdyno::power
