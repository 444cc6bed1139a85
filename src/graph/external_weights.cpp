#include "graph/external_weights.hpp"

#include <map>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// How long each file must be, by the location that the model gives.
std::map<std::string, std::uint64_t> needed_sizes(const onnx::ModelProto& model,
                                                  const std::string& label) {
  std::map<std::string, std::uint64_t> sizes;
  for_each_tensor(model, [&](const onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    std::map<std::string, std::string> entries{{"offset", "0"}};
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
    if (!entries.contains("location")) return;
    const auto offset = to_integer(entries["offset"]);
    if (!offset || *offset < 0) {
      reject("{} is damaged: the weight {} has a bad offset", label, quote(tensor.name()));
    }
    const auto dtype = dtype_from_onnx(tensor.data_type());
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    std::uint64_t& size = sizes[entries["location"]];
    size = std::max(size,
                    static_cast<std::uint64_t>(*offset) + (dtype ? byte_size(*dtype, shape) : 0));
  });
  return sizes;
}

fs::path locate(const std::string& location, const fs::path& folder, const std::string& label) {
  if (folder.empty()) {
    reject("{} keeps its weights in {}; load it by its path, or give the weights' folder", label,
           quote(location));
  }
  const fs::path relative = fs::path(location).lexically_normal();
  // After a link, ".." leads elsewhere than it seems to.
  if (relative.empty() || relative.is_absolute() || holds(fs::path(location), "..")) {
    reject("{} keeps weights in {}, outside its folder; export it with the weights beside it",
           label, quote(location));
  }
  return folder / relative;
}

}  // namespace

std::vector<fs::path> find_weight_files(const onnx::ModelProto& model, const fs::path& folder,
                                        const std::string& label) {
  std::vector<fs::path> files;
  for (const auto& [location, needed] : needed_sizes(model, label)) {
    const fs::path file = locate(location, folder, label);
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    if (error) {
      reject("{} keeps its weights in {}, which cannot be read ({}); put it beside the model",
             label, quote(file.string()), error.message());
    }
    if (size < needed) {
      reject("the weights file {} is truncated: it has {} bytes of {}; copy it again",
             quote(file.string()), size, needed);
    }
    files.push_back(file);
  }
  return files;
}

}  // namespace trtdyno::graph
