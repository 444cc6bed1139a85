#include "runtime/recipe_members.hpp"

#include "core/dtype.hpp"
#include "core/names.hpp"
#include "core/signature.hpp"

namespace trtdyno::runtime::members {

std::string spell(const std::string& name) { return data::spell_name(name); }
std::string spell(DType dtype) { return std::string(to_string(dtype)); }
std::string spell(std::uint64_t bytes) { return std::to_string(bytes) + "B"; }
std::string spell(bool on) { return on ? "on" : "off"; }
std::string spell(const Names& formats) { return join(formats, "+"); }
std::string spell(const ShapeRange& range) { return format_range(range); }

void read(const std::string& /*flag*/, const std::string& text, DType& dtype) {
  dtype = parse_dtype(text);
}

void read(const std::string& flag, const std::string& text, std::uint64_t& bytes) {
  bytes = parse_bytes(flag, text);
}

void read(const std::string& flag, const std::string& text, bool& on) {
  require_choice(flag, text, {"on", "off"});
  on = text == "on";
}

void read(const std::string& /*flag*/, const std::string& text, Names& formats) {
  formats = split(text, "+");
}

RecipeMember profiles(std::vector<Profile> BuilderOptions::* member) {
  return make(
      member, [](const std::vector<Profile>& all) { return spell_each(all, " "); },
      [](const std::string& option, const std::string& given, std::vector<Profile>& all) {
        all.push_back(data::parse_profile(option, given));
      });
}

}  // namespace trtdyno::runtime::members
