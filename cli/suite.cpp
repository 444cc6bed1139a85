#include "suite.hpp"

#include "core/fail.hpp"
#include "core/json_reading.hpp"
#include "core/names.hpp"
#include "core/stored_format.hpp"
#include "core/text_file.hpp"
#include "data/images/presets.hpp"

namespace trtdyno::cli {
namespace {

constexpr int kFormat = 1;

std::string text_of(const Json& value, const Option& option) {
  if (!value.is_string() && !value.is_number())
    reject("{} takes {}, as text or a number", quote(option.name), option.value_name);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string rebase(const std::string& text, const Option& option, const fs::path& folder) {
  // These take a name too.
  const bool is_source = option.name == "calib" ||
                         (option.name == "preprocess" && !data::preprocess_file(text).empty());
  if (text.empty() || (!contains(option.value_name, "FILE") && option.value_name != "PATH" &&
                       !(is_source && path_exists(folder / text))))
    return text;
  const bool named = option.value_name.starts_with("[NAME=]") && !path_exists(folder / text);
  const std::size_t start = named ? text.find('=') + 1 : 0;
  return text.substr(0, start) + (folder / text.substr(start)).string();
}

void add_option(ModelLine& line, const Option& option, const Json& value, const fs::path& folder) {
  if (option.value_name.empty()) {
    if (value != true) reject("{} is a flag; give true, or leave it out", quote(option.name));
    line.own.push_back({&option, ""});
    return;
  }
  Names values;
  for (const Json& item : value.is_array() ? value : Json::array({value}))
    values.push_back(rebase(text_of(item, option), option, folder));
  if (!option.repeats() || values.empty()) values = {join(values, ",")};
  for (const std::string& text : values) line.own.push_back({&option, text});
}

ModelLine read_entry(const Json& entry, const fs::path& folder, const Command& command) {
  const Json path = entry.is_object() ? entry.value("model", Json()) : entry;
  if (!path.is_string()) reject("each model is a path, or an object with its path under \"model\"");
  ModelLine line{folder / path.get<std::string>()};
  if (!entry.is_object()) return line;
  for (const auto& [key, value] : entry.items()) {
    if (key != "model")
      add_option(line, per_model_option(command, key, quote(path.get<std::string>())), value,
                 folder);
  }
  return line;
}

std::vector<ModelLine> read_models(const Json& suite, const fs::path& folder,
                                   const Command& command) {
  if (!suite.is_object() || !suite.value("models", Json()).is_array() ||
      suite.at("models").empty()) {
    reject(R"(expected {{"format": 1, "models": [{{"model": "a.onnx", "batch": 8}}]}})");
  }
  if (suite.contains("format")) require_known_format(suite, kFormat);
  for (const auto& [key, value] : suite.items())
    require_choice("its keys", key, {"format", "models"});
  std::vector<ModelLine> lines;
  for (const Json& entry : suite.at("models")) lines.push_back(read_entry(entry, folder, command));
  return lines;
}

}  // namespace

std::vector<ModelLine> read_suite(const fs::path& path, const Command& command) {
  const std::string text = read_text_file(path);
  return read_or_reject("--suite: in " + quote(path.string()), "", [&] {
    return read_models(parse_strict_json(text), path.parent_path(), command);
  });
}

}  // namespace trtdyno::cli
