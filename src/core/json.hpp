#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "trtdyno/recipe.hpp"
#include "trtdyno/tensor.hpp"

/// An empty optional is null.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  template <class Json>
  static void to_json(Json& json, const std::optional<T>& value) {
    json = value ? Json(*value) : Json(nullptr);
  }
  template <class Json>
  static void from_json(const Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional<T>(json.template get<T>());
  }
};

namespace trtdyno {

using Json = nlohmann::ordered_json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShapeRange, min, opt, max)

inline void to_json(Json& json, DType dtype) { json = to_string(dtype); }

inline void to_json(Json& json, const TensorInfo& info) {
  json = {{"name", info.name}, {"dtype", info.dtype}, {"shape", info.shape}};
}

/// The library's message without its code, and cut short if it quotes much of the input.
inline std::string describe(const Json::exception& error) {
  const std::string_view text = error.what();
  return std::string(text.substr(text.find("] ") + 2, 200));
}

/// Throws the library's kind of error, which names the keys that lead to `value`.
[[noreturn]] void reject_value(const Json& value, std::string_view expected);

/// As the library's parser, but rejects text past the limits of size and nesting.
Json parse_json(std::string_view text, bool takes_comments = false);
/// The same, with a discarded value instead of any exception.
Json try_parse_json(std::string_view text);

/// For files that people write. Takes comments, and rejects a key that comes twice, of which the
/// parser would keep the last in silence.
Json parse_strict_json(const std::string& text);

/// Null for empty text.
inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// Bytes that are not UTF-8, which names and paths may hold, are written as escape_non_utf8() does.
std::string dump(const Json& json, int indent = 2);

}  // namespace trtdyno
