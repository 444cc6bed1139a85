#include "graph/editable.hpp"

#include <onnx/shape_inference/implementation.h>

#include <array>

#include "core/atomic_file.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/scratch_folder.hpp"
#include "core/units.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

using Proto = onnx::TensorProto;

// Shape inference reads only tensors that are smaller.
constexpr std::size_t kLargestInside = 1024;
constexpr std::size_t kMostInOneFile = 2'000'000'000;
constexpr std::size_t kAlignment = 4096;
/// In place of a file's name, for data that is kept in memory. The offset is then its number.
constexpr const char* kKept = "#";

std::string entry_of(const Proto& tensor, std::string_view key) {
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == key) return entry.value();
  }
  return "";
}

bool is_outside(const Proto& tensor) { return tensor.data_location() == Proto::EXTERNAL; }

void clear_data(Proto& tensor) {
  Proto empty;
  empty.set_name(tensor.name());
  empty.set_data_type(tensor.data_type());
  *empty.mutable_dims() = tensor.dims();
  tensor = std::move(empty);
}

void point_to(Proto& tensor, const std::string& location, std::size_t offset, std::size_t length) {
  clear_data(tensor);
  tensor.set_data_location(Proto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", location},
                                   {"offset", std::to_string(offset)},
                                   {"length", std::to_string(length)}}) {
    auto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
}

/// Narrow types use the low bytes of wider fields.
template <class Field>
Bytes pack(const Field& field, std::size_t width) {
  std::string bytes;
  for (const auto& value : field)
    bytes.append(reinterpret_cast<const char*>(&value), std::min(width, sizeof value));
  return Bytes::own(std::move(bytes));
}

Bytes typed_data(const Proto& tensor, std::size_t width) {
  if (!tensor.float_data().empty()) return pack(tensor.float_data(), width);
  if (!tensor.double_data().empty()) return pack(tensor.double_data(), width);
  if (!tensor.int64_data().empty()) return pack(tensor.int64_data(), width);
  return tensor.uint64_data().empty() ? pack(tensor.int32_data(), width)
                                      : pack(tensor.uint64_data(), width);
}

Shape shape_of(const Proto& tensor) { return {tensor.dims().begin(), tensor.dims().end()}; }

DType dtype_of(const Proto& tensor) {
  const auto dtype = dtype_from_onnx(tensor.data_type());
  if (!dtype) reject("the weight {} is no numeric tensor", quote(tensor.name()));
  return *dtype;
}

}  // namespace

Editable::Editable(const OnnxModel& model)
    : folder_(model.folder), had_files_(!model.weight_files.empty()) {
  const Bytes bytes = runnable_bytes(model);
  if (!proto_.ParseFromArray(bytes.view().data(), static_cast<int>(bytes.size())))
    reject("the model is damaged; copy or export it again");
  for_each_tensor(proto_, [&](Proto& tensor) {
    if (tensor.raw_data().size() > kLargestInside) {
      keep_outside(tensor, Bytes::own(std::move(*tensor.mutable_raw_data())));
    } else if (std::cmp_greater(tensor.float_data().size(), kLargestInside / sizeof(float)) &&
               tensor.data_type() == Proto::FLOAT) {
      keep_outside(tensor, data_of(tensor));
    } else if (is_outside(tensor) && dtype_from_onnx(tensor.data_type()) &&
               data_of(tensor).size() <= kLargestInside) {
      write(tensor, read(tensor));
    }
  });
}

void Editable::keep_outside(Proto& tensor, Bytes data) {
  point_to(tensor, kKept, kept_.size(), data.size());
  kept_.push_back(std::move(data));
}

Bytes Editable::data_of(const Proto& tensor) const {
  if (!is_outside(tensor))
    return tensor.has_raw_data() ? Bytes::own(tensor.raw_data())
                                 : typed_data(tensor, byte_size(dtype_of(tensor), {}));
  const std::string location = entry_of(tensor, "location");
  const auto offset = static_cast<std::size_t>(to_integer(entry_of(tensor, "offset")).value_or(0));
  if (location == kKept && offset < kept_.size()) return kept_[offset];
  if (!files_.contains(location)) files_[location] = map_file(folder_ / location);
  const auto file = std::make_shared<Bytes>(files_[location]);
  // read_onnx() has checked that the file is long enough.
  return {file->view().subspan(offset, byte_size(dtype_of(tensor), shape_of(tensor))), file};
}

Tensor Editable::read(const Proto& tensor) const {
  return {dtype_of(tensor), shape_of(tensor), data_of(tensor).view()};
}

void Editable::write(Proto& tensor, Tensor value) {
  tensor.set_data_type(traits(value.dtype()).onnx);
  tensor.mutable_dims()->Assign(value.shape().begin(), value.shape().end());
  clear_data(tensor);
  if (value.bytes().size() <= kLargestInside) {
    tensor.set_raw_data(std::string(as_text(value.bytes())));
    return;
  }
  const auto owner = std::make_shared<const Tensor>(std::move(value));
  keep_outside(tensor, {owner->bytes(), owner});
  wrote_weights_ = true;
}

void Editable::infer_types() {
  try {
    onnx::shape_inference::InferShapes(proto_);
  } catch (const std::runtime_error& error) {
    reject("the model's types cannot be inferred ({}); export it again", printable(error.what()));
  }
}

bool Editable::needs_data_file() const {
  std::size_t total = proto_.ByteSizeLong();
  for_each_tensor(proto_, [&](const Proto& tensor) {
    total += is_outside(tensor) ? data_of(tensor).size() : 0;
  });
  return had_files_ || total > kMostInOneFile;
}

void Editable::move_weights_inside() {
  for_each_tensor(proto_, [&](Proto& tensor) {
    if (entry_of(tensor, "location") != kKept) return;
    const Bytes data = data_of(tensor);
    clear_data(tensor);
    tensor.set_raw_data(std::string(data.text()));
  });
  kept_.clear();
}

void Editable::move_weights_to(const fs::path& file) {
  static constexpr std::array<std::byte, kAlignment> kPadding{};
  std::vector<Bytes> owners;
  std::vector<ByteView> parts;
  std::size_t size = 0;
  for_each_tensor(proto_, [&](Proto& tensor) {
    if (!is_outside(tensor)) return;
    const ByteView data = owners.emplace_back(data_of(tensor)).view();
    const ByteView padding =
        std::span(kPadding).first((kAlignment - size % kAlignment) % kAlignment);
    point_to(tensor, file.filename(), size + padding.size(), data.size());
    parts.insert(parts.end(), {padding, data});
    size += padding.size() + data.size();
  });
  write_atomically(file, parts);
}

Rewritten Editable::finish() && {
  if ((had_files_ && !wrote_weights_) || !needs_data_file()) {
    move_weights_inside();
    return {Bytes::own(proto_.SerializeAsString()), folder_};
  }
  // The bytes keep the folder alive.
  const auto owner = std::make_shared<std::pair<ScratchFolder, std::string>>();
  move_weights_to(owner->first.path() / "weights.data");
  owner->second = proto_.SerializeAsString();
  return {{as_bytes(owner->second), owner}, owner->first.path()};
}

void save_onnx(const OnnxModel& model, const fs::path& path) {
  if (model.weight_files.empty()) {
    write_atomically(path, {model.bytes.view()});
  } else {
    Editable(model).save(path);
  }
}

void Editable::save(const fs::path& path) && {
  if (needs_data_file()) {
    move_weights_to(path.string() + ".data");
  } else {
    move_weights_inside();
  }
  write_atomically(path, proto_.SerializeAsString());
}

}  // namespace trtdyno::graph
