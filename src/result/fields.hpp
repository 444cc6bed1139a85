#pragma once

#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>

#include <chrono>
#include <filesystem>
#include <functional>

#include "core/bytes.hpp"
#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "trtdyno/diagnostic.hpp"
#include "trtdyno/result/comparison.hpp"

// Plain structs to and from JSON objects whose keys are their members' names. The struct is the
// only list of its fields, so renaming a member changes every stored format that holds it.
// An enumeration goes by the names that a function `names_in` beside it gives.
namespace trtdyno {

enum class Status;

template <class Value>
concept HasFields = std::is_aggregate_v<Value> && !std::ranges::range<Value>;

/// Calls `visit(name, member)` for each member, in order.
template <HasFields Object, class Visit>
void for_each_field(Object& object, const Visit& visit) {
  constexpr auto kNames = boost::pfr::names_as_array<std::remove_const_t<Object>>();
  boost::pfr::for_each_field(
      object, [&](auto& member, std::size_t index) { visit(kNames.at(index), member); });
}

inline Names names_in(Severity /*type*/) { return {"log", "note", "warning"}; }
inline Names names_in(Status /*type*/) { return {"ok", "failed", "interrupted"}; }
inline Names names_in(Verdict /*type*/) { return {"faster", "slower", "equivalent", "undecided"}; }

class FieldWriter {
 public:
  /// JSON holds only UTF-8, and a path may be any bytes. With this, other text becomes a list of
  /// its bytes, and a map with such a key a list of pairs, so that FieldReader gets them back.
  bool keeps_bytes = false;
  /// The tensors' bytes, which are not copied. The JSON has their places.
  std::vector<Bytes> blobs;

  template <class Value>
  Json write(const Value& value) {
    if constexpr (HasFields<Value>) {
      Json::object_t members;
      members.reserve(boost::pfr::tuple_size_v<Value>);
      for_each_field(value, [&](std::string_view name, const auto& member) {
        members.emplace_back(name, write(member));
      });
      return members;
    } else if constexpr (requires { names_in(value); }) {
      return names_in(value).at(static_cast<std::size_t>(value));
    } else {
      return value;
    }
  }
  template <class Item>
  Json write(const std::optional<Item>& item) {
    return item ? write(*item) : Json();
  }
  template <class Item>
  Json write(const std::vector<Item>& items) {
    Json list = Json::array();
    for (const Item& item : items) list.push_back(write(item));
    return list;
  }
  template <class Item>
  Json write(const std::map<std::string, Item>& items) {
    Json::object_t members;
    members.reserve(items.size());
    for (const auto& [name, item] : items) members.emplace_back(name, write(item));
    return object_of(std::move(members));
  }
  template <class Signature>
  Json write(const std::function<Signature>& /*callback*/) {
    return nullptr;
  }
  static Json write(const Interval& ends) { return {ends.lo, ends.hi}; }
  Json write(const std::string& text) { return write_text(text); }
  Json write(const std::filesystem::path& path) { return write_text(path.string()); }
  static Json write(const Diagnostic::Value& value);
  static Json write(std::chrono::duration<double> time) { return time.count(); }
  Json write(const Tensor& tensor) { return {tensor.dtype(), tensor.shape(), add(tensor.bytes())}; }
  Json write(const Bytes& bytes) {
    blobs.push_back(bytes);
    return blobs.size() - 1;
  }

 private:
  Json write_text(const std::string& text) const;
  Json object_of(Json::object_t members) const;
  Json add(ByteView bytes) { return write(Bytes(bytes, nullptr)); }
};

/// What is absent or null keeps its default. Throws InputError or the JSON library's exceptions.
class FieldReader {
 public:
  std::vector<Bytes> blobs;
  /// Rejects a key that is no member, which could be an option that would be ignored.
  bool strict = false;

  template <class Value>
  Value read(const Json& json) const {
    Value value{};
    read_member(json, value);
    return value;
  }

 private:
  template <class Value>
  void read_member(const Json& json, Value& value) const {
    if (!json.is_null()) fill(json, value);
  }

  template <class Value>
  void fill(const Json& json, Value& value) const {
    if constexpr (HasFields<Value>) {
      check_keys(json, boost::pfr::names_as_array<Value>());
      for_each_field(value, [&](std::string_view name, auto& member) {
        read_member(member_of(json, name), member);
      });
    } else if constexpr (requires { names_in(value); }) {
      value = static_cast<Value>(choice_of(json, names_in(value)));
    } else {
      if (std::is_integral_v<Value> && json.is_number_float()) reject_value(json, "a whole number");
      json.get_to(value);
    }
  }
  template <class Item>
  void fill(const Json& json, std::optional<Item>& item) const {
    item = read<Item>(json);
  }
  template <class Item>
  void fill(const Json& json, std::vector<Item>& items) const {
    if (!json.is_array()) reject_value(json, "a list");
    for (const Json& item : json) items.push_back(read<Item>(item));
  }
  template <class Item>
  void fill(const Json& json, std::map<std::string, Item>& items) const {
    for (const auto& [name, item] : entries_of(json)) items[name] = read<Item>(*item);
  }
  template <class Signature>
  void fill(const Json& /*json*/, std::function<Signature>& /*callback*/) const {}
  void fill(const Json& json, TensorMap& tensors) const;
  void fill(const Json& json, Bytes& bytes) const;
  static void fill(const Json& json, std::string& text);
  static void fill(const Json& json, std::filesystem::path& path);
  static void fill(const Json& json, Diagnostic::Value& value);
  static void fill(const Json& json, Interval& ends);
  static void fill(const Json& json, DType& dtype);
  static void fill(const Json& json, std::chrono::duration<double>& time);

  static const Json& member_of(const Json& object, std::string_view name);
  static std::vector<std::pair<std::string, const Json*>> entries_of(const Json& map);
  static std::size_t choice_of(const Json& json, const Names& names);
  void check_keys(const Json& json, std::span<const std::string_view> names) const;
};

}  // namespace trtdyno
