#include "data/polygraphy_json.hpp"

#include <absl/strings/escaping.h>

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"

namespace trtdyno::data {
namespace {

constexpr const char* kClass = "polygraphy_class";
constexpr const char* kRunner = "trtdyno";

Json encode_array(const Tensor& tensor) {
  return {{"array", absl::Base64Escape(encode_npy(tensor))}, {kClass, "ndarray"}};
}

Tensor decode_array(const Json& json, const std::string& label) {
  if (json.contains("values")) return decode_array(json.at("values"), label);
  if (json.value(kClass, "ndarray") != "ndarray") {
    reject("{} is a {}; save it from NumPy arrays", label, quote(json.value(kClass, "")));
  }
  std::string file;
  if (!absl::Base64Unescape(json.at("array").get<std::string>(), &file))
    reject("{} is not whole base64; save it again", label);
  // Early releases of Polygraphy wrapped each array in a .npz file.
  if (!is_zip(as_bytes(file))) return decode_npy(as_bytes(file), label);
  return std::move(decode_npz(as_bytes(file), label).at("arr_0"));
}

std::vector<TensorMap> decode_iterations(const Json& list, const std::string& label) {
  std::vector<TensorMap> iterations;
  for (const Json& iteration : list.get_ref<const Json::array_t&>()) {
    const Json& named = iteration.contains(kClass) ? iteration.at("outputs") : iteration;
    TensorMap& tensors = iterations.emplace_back();
    for (const auto& [name, array] : named.get_ref<const Json::object_t&>()) {
      tensors.emplace(name, decode_array(array, fmt::format("{} in {}", quote(name), label)));
    }
  }
  if (iterations.empty()) reject("{} holds no iterations; save it again", label);
  return iterations;
}

}  // namespace

std::vector<TensorMap> decode_polygraphy(std::string_view text, const std::string& label) {
  try {
    const Json json = parse_json(text);
    if (json.is_array()) return decode_iterations(json, label);
    if (!json.contains("lst")) return decode_iterations(Json::array({json}), label);
    const Json& runners = json.at("lst");
    if (runners.size() != 1) {
      reject("{} holds the outputs of {} runners; save just one", label, runners.size());
    }
    return decode_iterations(runners.at(0).at(1), label);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    reject(
        "{} is not a whole Polygraphy file of tensors ({}); make one with `polygraphy run "
        "--save-inputs`",
        label, printable(std::string_view(error.what()).substr(0, 200)));
  }
}

std::string encode_polygraphy_inputs(const std::vector<TensorMap>& iterations) {
  Json list = Json::array();
  for (const TensorMap& tensors : iterations) {
    Json named = Json::object();
    for (const auto& [name, tensor] : tensors) named[name] = encode_array(tensor);
    list.push_back(std::move(named));
  }
  return dump(list);
}

std::string encode_polygraphy_outputs(const std::vector<TensorMap>& iterations) {
  Json list = Json::array();
  for (const TensorMap& tensors : iterations) {
    Json named = Json::object();
    for (const auto& [name, tensor] : tensors) {
      named[name] = {{"values", encode_array(tensor)}, {kClass, "LazyArray"}};
    }
    list.push_back({{"outputs", std::move(named)},
                    {"runtime", nullptr},
                    {"runner_name", kRunner},
                    {kClass, "IterationResult"}});
  }
  return dump(
      {{"lst", Json::array({Json::array({kRunner, std::move(list)})})}, {kClass, "RunResults"}});
}

}  // namespace trtdyno::data
