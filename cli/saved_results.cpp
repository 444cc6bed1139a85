#include "saved_results.hpp"

#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "result/reading.hpp"

namespace trtdyno::cli {

std::vector<Json> read_documents(const Names& paths) {
  std::vector<Json> documents;
  for (const std::string& path : paths) {
    const std::string text = read_text_file(path);
    read_or_reject("cannot use " + quote(path), "Give a file that trtdyno's --json wrote",
                   [&] { result::decode_report(documents.emplace_back(parse_json(text))); });
  }
  return documents;
}

Names labels_of(const std::vector<Json>& documents, const Names& paths) {
  Names labels;
  for (const Json& document : documents) {
    const Json tag = document.value(Json::json_pointer("/results/0/tag"), Json());
    labels.push_back(tag.is_string() ? tag.get<std::string>() : paths[labels.size()]);
  }
  return labels;
}

}  // namespace trtdyno::cli
