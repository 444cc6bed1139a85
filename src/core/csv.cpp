#include "core/csv.hpp"

#include "core/text.hpp"
#include "core/utf8.hpp"

namespace trtdyno {

std::string csv_cell(std::string_view text) {
  const std::string cell = escape_non_utf8(text);
  return cell.find_first_of(",;\"\r\n\t") == std::string::npos
             ? cell
             : '"' + join(split(cell, "\""), "\"\"") + '"';
}

std::string csv_text(std::string_view text) {
  return csv_cell((trim(text).find_first_of("=+-@") == 0 ? "'" : "") + std::string(text));
}

}  // namespace trtdyno
