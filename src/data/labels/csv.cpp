#include "data/labels/csv.hpp"

#include <boost/spirit/home/x3.hpp>

namespace trtdyno::data {
namespace {

namespace x3 = boost::spirit::x3;

}  // namespace

Records split_records(std::string_view text, char separator) {
  const auto border = x3::lit(separator) | '\n' | x3::eoi;
  const auto quoted = *x3::lit(' ') >> '"' >> x3::raw[*(~x3::char_('"') | "\"\"")] >> '"' >>
                      *x3::lit(' ') >> &border;
  const auto plain = !x3::lit('"') >> x3::raw[*(x3::char_ - border)];

  Records records;
  std::size_t line = 1;
  for (const char* at = text.begin(); at != text.end(); ++line) {
    Row& row = records.rows.emplace_back(Row{line});
    do {
      boost::iterator_range<const char*> found;
      const bool is_quoted = x3::parse(at, text.end(), quoted, found);
      records.is_whole = is_quoted || x3::parse(at, text.end(), plain, found);
      const std::string_view cell(found.begin(), found.end());
      if (!records.stray_quote && !is_quoted && contains(cell, "\"")) records.stray_quote = line;
      if (!records.is_whole) {
        records.stray_quote = line;
        return records;
      }
      line += static_cast<std::size_t>(std::ranges::count(cell, '\n'));
      row.cells.push_back(is_quoted ? join(split(cell, "\"\""), "\"") : std::string(cell));
    } while (x3::parse(at, text.end(), x3::lit(separator)));
    x3::parse(at, text.end(), x3::lit('\n'));
  }
  return records;
}

}  // namespace trtdyno::data
