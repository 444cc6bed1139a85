#include "core/json.hpp"

#include <unordered_map>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/utf8.hpp"

namespace trtdyno {

namespace {

// The library copies, compares and prints a value by recursion, and finds a key by a linear search.
constexpr std::size_t kDeepest = 100;
constexpr std::size_t kMostKeys = 65'536;

/// Builds a value from the parser's events. The library's own builder searches an object for each
/// key that it adds, and with a callback it searches a list for each object.
class JsonBuilder {
 public:
  explicit JsonBuilder(bool unique_keys) : unique_keys_(unique_keys) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& value) { return add(std::move(value)); }
  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }

  bool key(std::string& name) {
    Level& level = levels_.back();
    const auto [entry, is_new] = level.places.try_emplace(name, level.values.size());
    if (!is_new && unique_keys_) reject("{} is given twice; keep one", quote(name));
    if (level.places.size() > kMostKeys) reject("an object has more than {} keys", kMostKeys);
    if (is_new) level.keys.push_back(std::move(name));
    level.next = entry->second;
    return true;
  }

  bool end_array() { return add(std::move(leave().values)); }
  bool end_object() {
    Level level = leave();
    Json::object_t members;
    members.reserve(level.keys.size());
    for (std::size_t at = 0; at < level.keys.size(); ++at)
      members.emplace_back(std::move(level.keys[at]), std::move(level.values[at]));
    return add(std::move(members));
  }

  template <class Exception>
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Exception& error) {
    throw Exception(error);
  }

  Json result() { return std::move(levels_.front().values.front()); }

 private:
  /// An object or a list that is still open.
  struct Level {
    Json::array_t values;
    Names keys;
    std::unordered_map<std::string, std::size_t> places;
    std::size_t next = 0;
  };

  bool add(Json value) {
    Level& level = levels_.back();
    if (level.next == level.values.size()) level.values.emplace_back();
    level.values[level.next++] = std::move(value);
    return true;
  }
  bool enter() {
    if (levels_.size() > kDeepest) reject("it is nested more than {} deep", kDeepest);
    levels_.emplace_back();
    return true;
  }
  Level leave() {
    Level level = std::move(levels_.back());
    levels_.pop_back();
    return level;
  }

  bool unique_keys_;
  std::vector<Level> levels_{1};
};

Json build_json(std::string_view text, bool takes_comments, bool unique_keys) {
  // The parser would take the first NUL for the end of the text.
  if (text.find('\0') < text.find_last_not_of(std::string_view("\0 \n", 3)))
    reject("it holds NUL bytes, as UTF-16 with no byte-order mark does; save it as UTF-8");
  JsonBuilder builder(unique_keys);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, takes_comments);
  return builder.result();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as printing it is
Json with_utf8_only(const Json& json) {
  if (json.is_string()) return escape_non_utf8(json.get_ref<const std::string&>());
  if (json.is_array()) {
    Json::array_t items;
    for (const Json& item : json) items.push_back(with_utf8_only(item));
    return items;
  }
  if (!json.is_object()) return json;
  Json::object_t members;
  members.reserve(json.size());
  for (const auto& [name, item] : json.get_ref<const Json::object_t&>())
    members.emplace_back(escape_non_utf8(name), with_utf8_only(item));
  return members;
}

}  // namespace

void reject_value(const Json& value, std::string_view expected) {
  const std::string found = value.is_structured() ? value.type_name() : dump(value, -1);
  constexpr int kWrongType = 302;
  throw Json::type_error::create(kWrongType,
                                 fmt::format("expected {}, got {}", expected, trim(found)), &value);
}

Json parse_json(std::string_view text, bool takes_comments) {
  return build_json(text, takes_comments, false);
}

Json try_parse_json(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const InputError&) {
    return Json::value_t::discarded;
  } catch (const Json::exception&) {
    return Json::value_t::discarded;
  }
}

Json parse_strict_json(const std::string& text) { return build_json(text, true, true); }

std::string dump(const Json& json, int indent) {
  try {
    return json.dump(indent) + "\n";
  } catch (const Json::type_error&) {
    return with_utf8_only(json).dump(indent) + "\n";
  }
}

}  // namespace trtdyno
