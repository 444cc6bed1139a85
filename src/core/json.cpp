#include "core/json.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno {

Json parse_strict_json(const std::string& text) {
  std::vector<std::set<std::string>> open;
  const auto check = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) open.emplace_back();
    if (event == Json::parse_event_t::object_end) open.pop_back();
    if (event == Json::parse_event_t::key &&
        !open.back().insert(parsed.get<std::string>()).second) {
      reject("{} is given twice; keep one", quote(parsed.get<std::string>()));
    }
    return true;
  };
  return Json::parse(text, check, true, true);
}

}  // namespace trtdyno
