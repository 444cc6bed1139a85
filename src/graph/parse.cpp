#include "graph/parse.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <functional>
#include <map>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "graph/external_weights.hpp"

namespace trtdyno::graph {
namespace {

using google::protobuf::MessageLite;
using google::protobuf::io::CodedInputStream;

/// Protobuf stops at 100 levels of messages, of which each subgraph takes three.
constexpr int kMostSubgraphLevels = 30;
constexpr int kMostNodes = 1'000'000;

enum WireType : std::uint32_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

enum class Fault { malformed, cut_short };

/// Takes a length-delimited field's content and returns true, or leaves it to protobuf.
using Interceptor = std::function<bool(int field, ByteView content)>;
/// The data that was left in the file, by its initialiser's place.
using LargeData = std::map<int, ByteView>;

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

/// Without a `message`, the fields that are not intercepted are passed over.
void merge_fields(ByteView rest, MessageLite* message, const Interceptor& intercept) {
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
      if (message != nullptr && !message->MergeFromCodedStream(&whole))
        throw WireError(Fault::malformed);
    }
    rest = rest.subspan(start + length);
  }
}

/// Returns the data if it is large, and lies in the file as it would in memory.
ByteView merge_tensor(ByteView bytes, onnx::TensorProto& tensor) {
  using Proto = onnx::TensorProto;
  std::vector<ByteView> pieces;
  merge_fields(bytes, &tensor, [&](int field, ByteView content) {
    const bool plain = field == Proto::kRawDataFieldNumber ||
                       field == Proto::kFloatDataFieldNumber ||
                       field == Proto::kDoubleDataFieldNumber;
    if (plain && content.size() > kLargestInside) pieces.push_back(content);
    return plain && content.size() > kLargestInside;
  });
  if (pieces.empty()) return {};
  if (pieces.size() == 1 && tensor.float_data().empty() && tensor.double_data().empty())
    return pieces.front();
  // Protobuf lets a list come in several pieces.
  tensor.Clear();
  merge_fields(bytes, &tensor, [](int, ByteView) { return false; });
  return {};
}

LargeData merge_model(ByteView bytes, onnx::ModelProto& model, const std::string& label) {
  LargeData large;
  const auto in_graph = [&](int field, ByteView content) {
    if (std::max(model.graph().node_size(), model.graph().initializer_size()) > kMostNodes)
      reject("{} is past the limit of {} nodes or weights; split the model", label, kMostNodes);
    if (field != onnx::GraphProto::kInitializerFieldNumber) return false;
    const ByteView data = merge_tensor(content, *model.mutable_graph()->add_initializer());
    if (!data.empty()) large[model.graph().initializer_size() - 1] = data;
    return true;
  };
  merge_fields(bytes, &model, [&](int field, ByteView content) {
    if (field != onnx::ModelProto::kGraphFieldNumber) return false;
    merge_fields(content, model.mutable_graph(), in_graph);
    return true;
  });
  return large;
}

/// Whether `holds` for any field of `message` that has this number.
bool any_field(ByteView message, int number, const std::function<bool(ByteView)>& holds) {
  bool found = false;
  try {
    merge_fields(message, nullptr, [&](int field, ByteView content) {
      found = found || (field == number && holds(content));
      return true;
    });
  } catch (const WireError&) {  // NOLINT(bugprone-empty-catch): what came before still counts
  }
  return found;
}

/// Whether a graph or a function, whose nodes have the field `nodes`, has more levels of subgraphs.
bool nests_deeper(ByteView body, int nodes, int levels) {
  const auto in_graph = [&](ByteView graph) {
    return levels == 0 || nests_deeper(graph, onnx::GraphProto::kNodeFieldNumber, levels - 1);
  };
  return any_field(body, nodes, [&](ByteView node) {
    return any_field(node, onnx::NodeProto::kAttributeFieldNumber, [&](ByteView attribute) {
      return any_field(attribute, onnx::AttributeProto::kGFieldNumber, in_graph) ||
             any_field(attribute, onnx::AttributeProto::kGraphsFieldNumber, in_graph);
    });
  });
}

void check_nesting(ByteView model, const std::string& label) {
  for (const auto& [body, nodes] :
       {std::pair<int, int>{onnx::ModelProto::kGraphFieldNumber,
                            onnx::GraphProto::kNodeFieldNumber},
        {onnx::ModelProto::kFunctionsFieldNumber, onnx::FunctionProto::kNodeFieldNumber}}) {
    if (any_field(model, body, [field = nodes](ByteView content) {
          return nests_deeper(content, field, kMostSubgraphLevels);
        }))
      reject("{} is past the limit of {} levels of subgraphs; export it with fewer nested", label,
             kMostSubgraphLevels);
  }
}

/// Every exporter writes the IR version first.
bool starts_as_onnx(ByteView bytes) { return as_text(bytes).starts_with('\x08'); }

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

void check_size(ByteView bytes, const std::string& label) {
  if (bytes.size() <= kLargestOnnxFile) return;
  if (!starts_as_onnx(bytes)) reject_other_kind(label, as_text(bytes));
  reject("{} has {}, and an ONNX file holds at most 2 GiB; export it with external weights", label,
         format_bytes(bytes.size()));
}

Parsed parse(const Bytes& bytes, const fs::path& folder, const std::string& label) {
  check_size(bytes.view(), label);
  onnx::ModelProto model;
  LargeData large;
  try {
    large = merge_model(bytes.view(), model, label);
  } catch (const WireError& error) {
    if (!starts_as_onnx(bytes.view())) reject_other_kind(label, bytes.text());
    check_nesting(bytes.view(), label);
    reject("{} is {}; copy or export it again", label,
           error.fault == Fault::cut_short ? "a truncated ONNX file" : "a damaged ONNX file");
  }
  if (!model.has_graph() || model.ir_version() <= 0) reject_other_kind(label, bytes.text());
  if (model.ir_version() >= 3 && model.opset_import().empty()) {
    reject("{} names no opset, so it is truncated or damaged; copy or export it again", label);
  }
  // Before IR version 3 there were no opsets, and the first is implied.
  if (model.opset_import().empty()) model.add_opset_import()->set_version(1);

  const ExternalWeights external(model, folder, label);
  Parsed parsed{Graph(std::move(model), !external.files().empty()), external.files()};
  external.attach_to(parsed.graph);
  for (const auto& [place, data] : large) {
    parsed.graph.store(*parsed.graph.proto().mutable_graph()->mutable_initializer(place),
                       Graph::Weight::of({data, std::make_shared<Bytes>(bytes)}));
  }
  return parsed;
}

}  // namespace trtdyno::graph
