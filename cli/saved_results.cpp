#include "saved_results.hpp"

#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "result/reading.hpp"

namespace trtdyno::cli {

std::vector<report::SavedDocument> read_documents(const Names& paths) {
  std::vector<report::SavedDocument> documents;
  for (const std::string& path : paths) {
    const std::string text = read_text_file(path);
    report::SavedDocument& saved = documents.emplace_back();
    read_or_reject("cannot use " + quote(path), "Give a file that trtdyno's --json wrote", [&] {
      saved.json = parse_json(text);
      saved.report = result::decode_report(saved.json);
    });
    const Json tag = saved.json.value(Json::json_pointer("/results/0/tag"), Json());
    saved.label = tag.is_string() ? tag.get<std::string>() : path;
  }
  return documents;
}

}  // namespace trtdyno::cli
