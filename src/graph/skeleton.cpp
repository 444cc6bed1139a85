#include "graph/skeleton.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <functional>
#include <limits>

#include "core/fail.hpp"
#include "core/units.hpp"

namespace trtdyno::graph {
namespace {

using google::protobuf::MessageLite;
using google::protobuf::io::CodedInputStream;

// Shapes, axes and other values that shape inference reads are far smaller.
constexpr std::size_t kLargestKept = 4096;
constexpr int kMostNodes = 1'000'000;
constexpr std::size_t kProtobufLimit = std::numeric_limits<int>::max();

enum WireType : std::uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

enum class Fault { malformed, cut_short };

/// Takes a length-delimited field's content and returns true, or leaves it to protobuf.
using Interceptor = std::function<bool(int field, ByteView content)>;

struct WireError : std::exception {
  explicit WireError(Fault what) : fault(what) {}
  Fault fault;
};

CodedInputStream stream_over(ByteView bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

/// Reads what follows a tag, and returns the length of the content that follows that.
std::uint64_t content_length(CodedInputStream& stream, std::uint32_t wire_type) {
  if (wire_type == kFixed64) return 8;
  if (wire_type == kFixed32) return 4;
  if (wire_type != kVarint && wire_type != kDelimited) throw WireError(Fault::malformed);
  std::uint64_t value = 0;
  if (!stream.ReadVarint64(&value)) throw WireError(Fault::cut_short);
  return wire_type == kDelimited ? value : 0;
}

void merge_fields(ByteView rest, MessageLite& message, const Interceptor& intercept) {
  while (!rest.empty()) {
    CodedInputStream stream = stream_over(rest);
    const std::uint32_t tag = stream.ReadTag();
    if (tag < 8) throw WireError(Fault::malformed);
    const std::uint64_t length = content_length(stream, tag & 7U);
    const auto start = static_cast<std::size_t>(stream.CurrentPosition());
    if (length > rest.size() - start) throw WireError(Fault::cut_short);
    const auto field = static_cast<int>(tag >> 3U);
    if ((tag & 7U) != kDelimited || !intercept(field, rest.subspan(start, length))) {
      CodedInputStream whole = stream_over(rest.first(start + length));
      if (!message.MergeFromCodedStream(&whole)) throw WireError(Fault::malformed);
    }
    rest = rest.subspan(start + length);
  }
}

void merge_tensor(ByteView bytes, onnx::TensorProto& tensor) {
  using Proto = onnx::TensorProto;
  merge_fields(bytes, tensor, [&](int field, ByteView content) {
    const bool data =
        field == Proto::kRawDataFieldNumber || field == Proto::kFloatDataFieldNumber ||
        field == Proto::kInt32DataFieldNumber || field == Proto::kInt64DataFieldNumber ||
        field == Proto::kDoubleDataFieldNumber;
    if (!data || content.size() <= kLargestKept) return false;
    tensor.set_data_location(Proto::EXTERNAL);
    return true;
  });
}

void merge_model(ByteView bytes, onnx::ModelProto& model, const std::string& label) {
  const auto in_graph = [&](int field, ByteView content) {
    if (std::max(model.graph().node_size(), model.graph().initializer_size()) > kMostNodes)
      reject("{} is past the limit of {} nodes or weights; split the model", label, kMostNodes);
    if (field != onnx::GraphProto::kInitializerFieldNumber) return false;
    merge_tensor(content, *model.mutable_graph()->add_initializer());
    return true;
  };
  merge_fields(bytes, model, [&](int field, ByteView content) {
    if (field != onnx::ModelProto::kGraphFieldNumber) return false;
    merge_fields(content, *model.mutable_graph(), in_graph);
    return true;
  });
}

[[noreturn]] void reject_other_kind(const std::string& label, std::string_view start) {
  const auto hint = [&]() -> std::string_view {
    if (start.starts_with("version https://git-lfs"))
      return "a Git LFS pointer: run `git lfs pull`";
    if (start.starts_with("PK\x03\x04"))
      return "a zip file, such as a PyTorch checkpoint: export it to ONNX";
    if (start.starts_with("\x93NUMPY")) return "a NumPy array: pass it with --input";
    if (start.starts_with('<')) return "a web page: download the raw file";
    return "some other kind of file: export the model to ONNX";
  };
  reject("{} is neither an ONNX model nor a TensorRT engine; it looks like {}", label, hint());
}

}  // namespace

onnx::ModelProto parse_skeleton(ByteView bytes, const std::string& label) {
  // Every exporter writes the IR version first.
  const bool starts_as_onnx = as_text(bytes).starts_with('\x08');
  if (bytes.size() > kProtobufLimit) {
    if (!starts_as_onnx) reject_other_kind(label, as_text(bytes));
    reject("{} has {}, and an ONNX file holds at most 2 GiB; export it with external weights",
           label, format_bytes(bytes.size()));
  }
  onnx::ModelProto model;
  try {
    merge_model(bytes, model, label);
  } catch (const WireError& error) {
    if (!starts_as_onnx) reject_other_kind(label, as_text(bytes));
    reject("{} is {}; copy or export it again", label,
           error.fault == Fault::cut_short ? "a truncated ONNX file" : "a damaged ONNX file");
  }
  if (!model.has_graph() || model.ir_version() <= 0) reject_other_kind(label, as_text(bytes));
  if (model.ir_version() >= 3 && model.opset_import().empty()) {
    reject("{} names no opset, so it is truncated or damaged; copy or export it again", label);
  }
  return model;
}

}  // namespace trtdyno::graph
