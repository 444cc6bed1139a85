#include "trtexec/tensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/atomic_file.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "data/npy.hpp"
#include "data/shape_grammar.hpp"

namespace trtdyno::cli::trtexec {
namespace {

std::map<std::string, std::string> files_in(const Flags& flags, const std::string& name) {
  return data::parse_named("--" + name, flags.all(name), "output:output.bin");
}

/// As trtexec names a file.
std::string safe_file_name(std::string name) {
  constexpr std::size_t kKept = 73;
  if (name.size() > 150) name = name.substr(0, kKept) + "..." + name.substr(name.size() - kKept);
  std::ranges::replace_if(
      name,
      [](unsigned char c) { return std::isalnum(c) == 0 && !holds(std::string_view("._-,"), c); },
      '_');
  return name;
}

std::string binding_file(const std::string& name, std::string_view side, const Tensor& tensor) {
  Names extents;
  for (const std::int64_t extent : tensor.shape()) extents.push_back(std::to_string(extent));
  return safe_file_name(fmt::format("{}.{}.{}.{}.raw", name, side, join(extents, "."),
                                    traits(tensor.dtype()).short_name));
}

/// trtexec's five losses, by their names. Each is NaN if an element is.
std::map<std::string, double> losses_of(const Tensor& actual, const Tensor& reference, double atol,
                                        double rtol) {
  const auto count = static_cast<double>(std::max<std::size_t>(actual.size(), 1));
  double outside = 0;
  double absolute = 0;
  double squares = 0;
  double largest = 0;
  std::array<double, 3> products{};
  for (std::size_t at = 0; at < actual.size(); ++at) {
    const double own = actual.get(at);
    const double wanted = reference.get(at);
    const double error = own == wanted ? 0 : std::abs(own - wanted);
    outside += error <= atol + rtol * std::abs(wanted) ? 0 : 1;
    absolute += error;
    squares += error * error;
    largest = std::isnan(error) ? error : std::max(largest, error);
    products = {products[0] + own * wanted, products[1] + own * own, products[2] + wanted * wanted};
  }
  const double norms = std::sqrt(products[1] * products[2]);
  return {{"l0", outside / count},
          {"l1", absolute / count},
          {"l2", squares / count},
          {"lInf", largest},
          {"cos", norms < 1e-12 ? 1 : 1 - products[0] / norms}};
}

}  // namespace

void check_tensor_flags(const Flags& flags) {
  for (const std::string& format : flags.list("saveAllDebugTensors"))
    require_choice("--saveAllDebugTensors", format, {"numpy", "raw"});
  if (flags.has("accuracyAlgorithm"))
    require_choice("--accuracyAlgorithm", flags.text("accuracyAlgorithm"),
                   {"l0", "l1", "l2", "lInf", "cos"});
  for (const std::string name : {"accuracyAlgorithm", "accuracyThreshold", "atol", "rtol"}) {
    if (flags.has(name) && !flags.has("loadRefOutputs"))
      reject("--{} applies with --loadRefOutputs; add that, or leave it out", name);
  }
  if (flags.has("loadRefOutputs") && flags.number("accuracyThreshold", 0) <= 0)
    reject("--loadRefOutputs needs an --accuracyThreshold above 0");
  for (const auto& [name, file] : files_in(flags, "loadRefOutputs")) {
    if (!path_exists(file)) reject("--loadRefOutputs: {} does not exist", quote(file));
  }
}

void add_tensor_files(const Flags& flags, runtime::FileUses& files) {
  for (const auto& [name, file] : files_in(flags, "loadRefOutputs"))
    files.reads(file, "--loadRefOutputs");
  for (const auto& [name, file] : files_in(flags, "saveDebugTensors"))
    files.reserves(file, "--saveDebugTensors " + name);
}

void save_tensors(const Flags& flags, const TensorMap& inputs, const TensorMap& outputs,
                  const TensorMap& debug, runtime::FileUses files, Log& log) {
  std::vector<std::pair<std::string, Bytes>> contents;
  const auto add = [&](const std::string& file, const std::string& role, Bytes bytes) {
    files.reserves(file, role);
    contents.emplace_back(file, std::move(bytes));
  };
  const auto raw = [](const Tensor& tensor) { return Bytes(tensor.bytes(), nullptr); };
  for (const auto& [side, tensors] : {std::pair{"input", &inputs}, {"output", &outputs}}) {
    if (!flags.has("dumpRawBindingsToFile")) break;
    for (const auto& [name, tensor] : *tensors)
      add(binding_file(name, side, tensor), "the raw " + name, raw(tensor));
  }
  if (wants_debug_tensors(flags) && debug.empty())
    reject("the engine has no debug tensors; build it with --markDebug");
  for (const auto& [name, file] : expand_keys("--saveDebugTensors", "debug tensor",
                                              files_in(flags, "saveDebugTensors"), keys_of(debug)))
    add(file, "--saveDebugTensors " + name, raw(debug.at(name)));
  for (std::size_t index = 0; const auto& [name, tensor] : debug) {
    const std::string stem = fmt::format("{:04}_{}", index++, name);
    if (holds(flags.list("saveAllDebugTensors"), "raw"))
      add(safe_file_name(stem + ".raw"), stem, raw(tensor));
    if (holds(flags.list("saveAllDebugTensors"), "numpy"))
      add(safe_file_name(stem + ".npy"), stem, Bytes::own(data::encode_npy(tensor)));
  }
  files.check();
  for (const auto& [file, bytes] : contents) {
    write_atomically(file, {bytes.view()});
    log.info("Writing file " + file);
  }
}

void check_accuracy(const Flags& flags, const TensorMap& outputs, Log& log) {
  const std::string algorithm =
      flags.has("accuracyAlgorithm") ? flags.text("accuracyAlgorithm") : "l0";
  Names wrong;
  for (const auto& [name, file] : expand_keys(
           "--loadRefOutputs", "output", files_in(flags, "loadRefOutputs"), keys_of(outputs))) {
    const Tensor& actual = outputs.at(name);
    const Tensor reference(actual.dtype(), actual.shape(), read_file(file).view());
    const double loss =
        losses_of(actual, reference, flags.number("atol", 1e-5), flags.number("rtol", 1e-5))
            .at(algorithm);
    log.info(fmt::format("Accuracy loss for tensor {} ({}): {:g}", name, algorithm, loss));
    if (!(loss <= flags.number("accuracyThreshold", 0))) wrong.push_back(quote(name));
  }
  if (!wrong.empty()) reject("the accuracy loss of {} is above --accuracyThreshold", join(wrong));
}

}  // namespace trtdyno::cli::trtexec
