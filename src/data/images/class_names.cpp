#include <regex>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "data/images/presets.hpp"

namespace trtdyno::data {
namespace {

/// Empty unless the indices run from 0 with no gap.
Names in_index_order(const std::map<std::int64_t, std::string>& by_index) {
  Names names;
  for (const auto& [index, name] : by_index) {
    if (index != std::ssize(names)) return {};
    names.push_back(name);
  }
  return names;
}

/// A list, as timm has it, or an object by index, as Hugging Face has.
Names class_names_in(const Json& json) {
  std::map<std::int64_t, std::string> by_index;
  for (const auto& [key, name] : json.items()) {
    if (name.is_string()) by_index[to_integer(key).value_or(-1)] = name.get<std::string>();
  }
  return in_index_order(by_index);
}

/// Ultralytics writes Python's own text for a dictionary.
Names class_names_in_python(const std::string& text) {
  static const std::regex entry(R"re((\d{1,9})"?: ?(?:'([^']{0,200})'|"([^"]{0,200})"))re");
  std::map<std::int64_t, std::string> by_index;
  for (std::sregex_iterator found(text.begin(), text.end(), entry), end; found != end; ++found)
    by_index[std::stoll(found->str(1))] = found->str(2) + found->str(3);
  return in_index_order(by_index);
}

}  // namespace

Names stated_classes(const PreprocessingHints& hints) {
  if (!hints.classes.empty()) return hints.classes;
  if (hints.metadata.contains("names")) return class_names_in_python(hints.metadata.at("names"));
  for (const fs::path& file : configs_beside(hints.model)) {
    const Json config = try_parse_json(read_text_bytes(file).text());
    for (const char* key : {"id2label", "label_names"}) {
      if (config.is_object() && config.contains(key)) return class_names_in(config.at(key));
    }
  }
  return {};
}

}  // namespace trtdyno::data
