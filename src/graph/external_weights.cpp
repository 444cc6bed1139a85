#include "graph/external_weights.hpp"

#include <map>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

struct Extent {
  std::string location;
  std::size_t offset = 0;
  /// Absent for a type of unknown size that takes the rest of its file.
  std::optional<std::size_t> length;
};

/// Nothing for a tensor that is not external.
std::optional<Extent> extent_of(const onnx::TensorProto& tensor, const std::string& label) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return std::nullopt;
  std::map<std::string, std::string> entries{{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  const auto offset = to_integer(entries["offset"]);
  if (!entries.contains("location") || !offset || *offset < 0)
    reject("{} is damaged: the weight {} has a bad offset or no file", label, quote(tensor.name()));
  Extent extent{entries["location"], static_cast<std::size_t>(*offset)};
  if (const auto dtype = dtype_from_onnx(tensor.data_type())) {
    extent.length = byte_size(*dtype, {tensor.dims().begin(), tensor.dims().end()});
  } else if (const auto length = to_integer(entries["length"]); length >= 0) {
    extent.length = static_cast<std::size_t>(length.value_or(0));
  }
  return extent;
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

ExternalWeights::ExternalWeights(onnx::ModelProto& model, const fs::path& folder,
                                 const std::string& label)
    : label_(label) {
  std::map<std::string, std::size_t> sizes;
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    if (const auto extent = extent_of(tensor, label)) {
      std::size_t& size = sizes[extent->location];
      size = std::max(size, extent->offset + extent->length.value_or(0));
    } else {
      // ONNX ignores them here, and Graph would take them for its own.
      tensor.clear_external_data();
    }
  });
  for (const auto& [location, needed] : sizes) {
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
    files_.emplace(location, file);
  }
}

std::vector<StampedFile> ExternalWeights::files() const {
  std::vector<StampedFile> files;
  for (const auto& [location, file] : files_) files.push_back(file);
  return files;
}

void ExternalWeights::attach_to(Graph& graph) const {
  for_each_tensor(graph.proto(), [&](onnx::TensorProto& tensor) {
    if (graph.weight_of(tensor) != nullptr) return;
    const std::optional<Extent> extent = extent_of(tensor, label_);
    if (!extent) return;
    const StampedFile& file = files_.at(extent->location);
    const std::size_t length = extent->length.value_or(file.size() - extent->offset);
    graph.store(tensor, {length, [file, offset = extent->offset, length] {
                           return file.read(offset, length);
                         }});
  });
}

}  // namespace trtdyno::graph
