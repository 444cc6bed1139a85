#include "core/json.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno {

namespace {

// The library copies, compares and prints a value by recursion, and finds a key by a linear search.
constexpr std::size_t kDeepest = 100;
constexpr std::size_t kMostKeys = 65'536;

class LimitChecker : public Json::json_sax_t {
 public:
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(std::string& /*name*/) override {
    if (++keys_.back() > kMostKeys) reject("an object has more than {} keys", kMostKeys);
    return true;
  }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool enter() {
    keys_.push_back(0);
    if (keys_.size() > kDeepest) reject("it is nested more than {} deep", kDeepest);
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::size_t> keys_;
};

void check_limits(std::string_view text) {
  LimitChecker checker;
  Json::sax_parse(text, &checker, Json::input_format_t::json, true, true);
}

}  // namespace

Json parse_json(std::string_view text, bool takes_comments) {
  check_limits(text);
  return Json::parse(text, nullptr, true, takes_comments);
}

Json try_parse_json(std::string_view text) {
  try {
    check_limits(text);
  } catch (const InputError&) {
    return Json::value_t::discarded;
  }
  return Json::parse(text, nullptr, false);
}

Json parse_strict_json(const std::string& text) {
  check_limits(text);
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
