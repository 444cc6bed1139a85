#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "core/bytes.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "trtdyno/result.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): lookup by argument misses an unnamed namespace
/// Lets FieldWriter and FieldReader take a struct. It lists every member in order, so a member that
/// is added to the struct and not here is a compile error.
#define TRTDYNO_FIELDS(Type, ...)                         \
  template <class Object, class Visit>                    \
    requires std::same_as<std::decay_t<Object>, Type>     \
  void visit_fields(Object& object, const Visit& visit) { \
    auto& [__VA_ARGS__] = object;                         \
    visit(#__VA_ARGS__, __VA_ARGS__);                     \
  }
// NOLINTEND(misc-use-internal-linkage)

// Plain structs to and from JSON objects whose keys are their members' names.
namespace trtdyno {

template <class Value>
concept HasFields = requires(Value& value) { visit_fields(value, [](auto&&...) {}); };

inline Names names_in(Status /*type*/) { return {"ok", "failed", "interrupted"}; }
inline Names names_in(Verdict /*type*/) { return {"faster", "slower", "equivalent", "undecided"}; }

class FieldWriter {
 public:
  /// The tensors' bytes, which are not copied. The JSON has their places.
  std::vector<Bytes> blobs;

  template <class Value>
  Json write(const Value& value) {
    if constexpr (HasFields<Value>) {
      Json object = Json::object();
      visit_fields(value, [&](std::string_view list, const auto&... members) {
        const Names names = split(list, ", ");
        auto name = names.begin();
        ((object[*name++] = write(members)), ...);
      });
      return object;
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
    Json object = Json::object();
    for (const auto& [name, item] : items) object[name] = write(item);
    return object;
  }
  template <class Signature>
  Json write(const std::function<Signature>& /*callback*/) {
    return nullptr;
  }
  static Json write(const Interval& ends) { return {ends.lo, ends.hi}; }
  static Json write(const std::filesystem::path& path) { return path.string(); }
  static Json write(std::chrono::duration<double> time) { return time.count(); }
  Json write(const Tensor& tensor) { return {tensor.dtype(), tensor.shape(), add(tensor.bytes())}; }
  Json write(const Bytes& bytes) {
    blobs.push_back(bytes);
    return blobs.size() - 1;
  }

 private:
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
      visit_fields(value, [&](std::string_view list, auto&... members) {
        const Names names = split(list, ", ");
        check_keys(json, names);
        auto name = names.begin();
        (read_member(member_of(json, *name++), members), ...);
      });
    } else if constexpr (requires { names_in(value); }) {
      const Names names = names_in(value);
      require_choice("a choice", json.get<std::string>(), names);
      value = static_cast<Value>(std::ranges::find(names, json.get<std::string>()) - names.begin());
    } else {
      if (std::is_integral_v<Value> && json.is_number_float())
        reject("{} is no count", json.dump());
      json.get_to(value);
    }
  }
  template <class Item>
  void fill(const Json& json, std::optional<Item>& item) const {
    item = read<Item>(json);
  }
  template <class Item>
  void fill(const Json& json, std::vector<Item>& items) const {
    for (const Json& item : json.get_ref<const Json::array_t&>()) items.push_back(read<Item>(item));
  }
  template <class Item>
  void fill(const Json& json, std::map<std::string, Item>& items) const {
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>())
      items[name] = read<Item>(item);
  }
  template <class Signature>
  void fill(const Json& /*json*/, std::function<Signature>& /*callback*/) const {}
  void fill(const Json& json, TensorMap& tensors) const {
    for (const auto& [name, parts] : json.get_ref<const Json::object_t&>()) {
      const auto dtype = read<DType>(parts.at(0));
      const auto shape = read<Shape>(parts.at(1));
      const auto bytes = read<Bytes>(parts.at(2));
      if (byte_size(dtype, shape) != bytes.size()) reject("a tensor has the wrong size");
      tensors.try_emplace(name, dtype, shape, bytes.view());
    }
  }
  void fill(const Json& json, Bytes& bytes) const {
    if (read<std::size_t>(json) >= blobs.size()) reject("a part is missing");
    bytes = blobs[read<std::size_t>(json)];
  }
  static void fill(const Json& json, Interval& ends) { ends = {json.at(0), json.at(1)}; }
  static void fill(const Json& json, DType& dtype) { dtype = parse_dtype(json.get<std::string>()); }
  static void fill(const Json& json, std::filesystem::path& path) {
    path = json.get<std::string>();
  }
  static void fill(const Json& json, std::chrono::duration<double>& time) {
    time = std::chrono::duration<double>(json.get<double>());
  }

  static const Json& member_of(const Json& object, const std::string& name) {
    static const Json absent;
    return object.contains(name) ? object.at(name) : absent;
  }
  void check_keys(const Json& json, const Names& names) const {
    for (const auto& entry : json.get_ref<const Json::object_t&>()) {
      if (strict && !holds(names, entry.first))
        reject("{} is not known here; install the same trtdyno on both sides", quote(entry.first));
    }
  }
};

}  // namespace trtdyno
