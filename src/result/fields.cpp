#include "result/fields.hpp"

#include "core/dtype.hpp"
#include "core/utf8.hpp"

namespace trtdyno {

Json FieldWriter::write_text(const std::string& text) const {
  if (!keeps_bytes || is_utf8(text)) return text;
  return {{"bytes", std::vector<unsigned char>(text.begin(), text.end())}};
}

Json FieldWriter::write(const Diagnostic::Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json FieldWriter::object_of(Json::object_t members) const {
  const auto has_plain_key = [](const auto& member) { return is_utf8(member.first); };
  if (!keeps_bytes || std::ranges::all_of(members, has_plain_key)) return members;
  Json pairs = Json::array();
  for (auto& [name, item] : members)
    pairs.push_back(Json::array({write_text(name), std::move(item)}));
  return pairs;
}

void FieldReader::fill(const Json& json, TensorMap& tensors) const {
  for (const auto& [name, parts] : entries_of(json)) {
    const auto dtype = read<DType>(parts->at(0));
    const auto shape = read<Shape>(parts->at(1));
    const auto bytes = read<Bytes>(parts->at(2));
    if (byte_size(dtype, shape) != bytes.size()) reject("a tensor has the wrong size");
    tensors.try_emplace(name, dtype, shape, bytes.view());
  }
}

void FieldReader::fill(const Json& json, Bytes& bytes) const {
  if (read<std::size_t>(json) >= blobs.size()) reject("a part is missing");
  bytes = blobs[read<std::size_t>(json)];
}

void FieldReader::fill(const Json& json, std::string& text) {
  if (json.contains("bytes")) {
    const auto bytes = json.at("bytes").get<std::vector<unsigned char>>();
    text.assign(bytes.begin(), bytes.end());
  } else {
    json.get_to(text);
  }
}

void FieldReader::fill(const Json& json, std::filesystem::path& path) {
  path = FieldReader().read<std::string>(json);
}

void FieldReader::fill(const Json& json, Diagnostic::Value& value) {
  if (json.is_number_integer()) {
    value = json.get<std::int64_t>();
  } else if (json.is_number()) {
    value = json.get<double>();
  } else {
    value = json.is_string() ? json.get<std::string>() : json.dump();
  }
}

void FieldReader::fill(const Json& json, Interval& ends) { ends = {json.at(0), json.at(1)}; }

void FieldReader::fill(const Json& json, DType& dtype) {
  dtype = parse_dtype(json.get<std::string>());
}

void FieldReader::fill(const Json& json, std::chrono::duration<double>& time) {
  time = std::chrono::duration<double>(json.get<double>());
}

const Json& FieldReader::member_of(const Json& object, std::string_view name) {
  static const Json absent;
  const auto found = object.find(name);
  return found != object.end() ? *found : absent;
}

std::vector<std::pair<std::string, const Json*>> FieldReader::entries_of(const Json& map) {
  if (!map.is_structured()) reject_value(map, "an object");
  std::vector<std::pair<std::string, const Json*>> entries;
  for (auto entry = map.begin(); entry != map.end(); ++entry) {
    if (map.is_object()) {
      entries.emplace_back(entry.key(), &*entry);
    } else {
      entries.emplace_back(FieldReader().read<std::string>(entry->at(0)), &entry->at(1));
    }
  }
  return entries;
}

std::size_t FieldReader::choice_of(const Json& json, const Names& names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) reject_value(json, "one of " + join(names));
  return static_cast<std::size_t>(found - names.begin());
}

void FieldReader::check_keys(const Json& json, std::span<const std::string_view> names) const {
  if (!json.is_object()) reject_value(json, "an object");
  if (!strict) return;
  for (const auto& entry : json.get_ref<const Json::object_t&>()) {
    if (!holds(names, entry.first))
      reject("{} is not known here; install the same trtdyno on both sides", quote(entry.first));
  }
}

}  // namespace trtdyno
