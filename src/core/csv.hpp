#pragma once

#include <string>
#include <string_view>

namespace trtdyno {

/// Quoted where it has to be.
std::string csv_cell(std::string_view text);

/// The same for a user's text, which cannot become a spreadsheet's formula.
std::string csv_text(std::string_view text);

}  // namespace trtdyno
