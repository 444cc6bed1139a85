#include "data/npy.hpp"

#include <algorithm>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kAlignment = 64;
constexpr std::size_t kLongestHeader = 1U << 20U;

[[noreturn]] void reject_damaged(const std::string& label) {
  reject("{} has a damaged or truncated .npy header; save it again with numpy.save", label);
}

/// The text after `'key':` in the header's dictionary.
std::string_view value_of(std::string_view header, std::string_view key, const std::string& label) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) reject_damaged(label);
  return trim(header.substr(colon + 1));
}

Shape parse_shape(std::string_view text, const std::string& label) {
  const std::size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) reject_damaged(label);
  Shape shape;
  for (const std::string& part : split(text.substr(1, end - 1), ",")) {
    if (trim(part).empty()) continue;
    const auto extent = to_integer(trim(part));
    if (!extent || *extent < 0) reject_damaged(label);
    shape.push_back(*extent);
  }
  return shape;
}

NpyHeader parse_header(std::string_view text, const std::string& label) {
  const std::string_view rest = value_of(text, "descr", label);
  if (rest.size() < 3) reject_damaged(label);
  const std::string_view code = rest.substr(2, rest.find(rest.front(), 1) - 2);
  // NumPy saves ml_dtypes' bfloat16, its one type of two bytes, as that many raw ones.
  const auto dtype = code == "V2" ? DType::bfloat16 : dtype_from_numpy(code);
  if (!dtype) {
    reject("{} holds the NumPy type {}, which is no plain number; save it as float32 or an integer",
           label, quote(code.substr(0, 16)));
  }
  return {*dtype, parse_shape(value_of(text, "shape", label), label), rest[1] == '>',
          value_of(text, "fortran_order", label).starts_with("True")};
}

/// Rewrites column-major `data` into `tensor`.
void transpose_into(Tensor& tensor, ByteView data, std::size_t width) {
  const Shape& shape = tensor.shape();
  for (std::size_t source = 0; source < tensor.size(); ++source) {
    std::size_t rest = source;
    std::size_t target = 0;
    for (const std::int64_t signed_extent : shape) {
      const auto extent = static_cast<std::size_t>(signed_extent);
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::ranges::copy(data.subspan(source * width, width), &tensor.bytes()[target * width]);
  }
}

DType numpy_type_for(DType dtype) {
  if (dtype == DType::int4) return DType::int8;
  return dtype == DType::uint4 ? DType::uint8 : DType::float32;
}

}  // namespace

bool is_npy(ByteView bytes) { return as_text(bytes).starts_with(kMagic); }

std::size_t npy_header_size(ByteView start, const std::string& label) {
  if (!is_npy(start) || start.size() < kNpyPreamble) reject_damaged(label);
  const bool first_version = start[6] == std::byte{1};
  const std::size_t size = first_version ? 10UL + read_integer<std::uint16_t>(start, 8)
                                         : 12UL + read_integer<std::uint32_t>(start, 8);
  if (size < kNpyPreamble) reject_damaged(label);
  if (size > kLongestHeader) {
    reject(
        "{} has a .npy header of {}, past the limit of {}; save a plain array of numbers with "
        "numpy.save",
        label, format_bytes(size), format_bytes(kLongestHeader));
  }
  return size;
}

NpyHeader read_npy_header(ByteView start, const std::string& label) {
  const std::size_t size = npy_header_size(start, label);
  if (size > start.size()) reject_damaged(label);
  return parse_header(as_text(start.first(size)), label);
}

Tensor decode_npy(ByteView bytes, const std::string& label) {
  const NpyHeader header = read_npy_header(bytes, label);
  const ByteView data = bytes.subspan(npy_header_size(bytes, label));
  if (const std::size_t size = byte_size(header.dtype, header.shape); data.size() != size) {
    reject("{} has {} bytes of data where {} needs {}; save it again", label, data.size(),
           format_type(header.dtype, header.shape), size);
  }
  Tensor tensor(header.dtype, header.shape, data);
  const std::size_t width = byte_size(header.dtype, {});
  if (header.fortran_order) transpose_into(tensor, data, width);
  for (std::size_t index = 0; header.big_endian && index < tensor.size(); ++index) {
    std::ranges::reverse(tensor.bytes().subspan(index * width, width));
  }
  return tensor;
}

std::string encode_npy(const Tensor& tensor) {
  const auto& type = traits(tensor.dtype());
  if (type.numpy.empty()) return encode_npy(cast(tensor, numpy_type_for(tensor.dtype())));
  std::string extents;
  for (const std::int64_t extent : tensor.shape()) extents += fmt::format("{}, ", extent);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                   type.bits == 8 ? '|' : '<', type.numpy, extents);
  header.append(kAlignment - 1 - (10 + header.size()) % kAlignment, ' ').push_back('\n');

  std::string file(kMagic);
  file +=
      {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(as_text(tensor.bytes()));
}

}  // namespace trtdyno::data
