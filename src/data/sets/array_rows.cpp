#include "data/sets/array_rows.hpp"

#include <zip.h>

#include <array>
#include <fstream>

#include "core/fail.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kSuffix = ".npy";

using Source = std::function<std::int64_t(std::span<std::byte>)>;

std::shared_ptr<zip_t> open_zip(const fs::path& file) {
  zip_t* const archive = zip_open(file.c_str(), ZIP_RDONLY, nullptr);
  if (archive == nullptr)
    reject("{} is neither a folder nor a whole .npz or .npy file; save the arrays with numpy.savez",
           quote(file.string()));
  return {archive, zip_discard};
}

Source plain_source(const fs::path& file) {
  return [stream = std::make_shared<std::ifstream>(file, std::ios::binary)](
             std::span<std::byte> target) {
    return stream->read(reinterpret_cast<char*>(target.data()), std::ssize(target)).gcount();
  };
}

Source member_source(const fs::path& file, const std::string& name) {
  const std::shared_ptr<zip_t> archive = open_zip(file);
  const std::shared_ptr<zip_file_t> member(
      zip_fopen(archive.get(), (name + std::string(kSuffix)).c_str(), 0),
      [archive](zip_file_t* opened) {
        if (opened != nullptr) zip_fclose(opened);
      });
  return [member](std::span<std::byte> target) {
    return member ? zip_fread(member.get(), target.data(), target.size()) : -1;
  };
}

}  // namespace

ArrayRows::ArrayRows(const fs::path& file, const std::string& name)
    : label_((name.empty() ? "" : quote(name) + " in ") + quote(file.string())),
      source_(name.empty() ? plain_source(file) : member_source(file, name)) {
  std::vector<std::byte> start(kNpyPreamble);
  read(start);
  start.resize(npy_header_size(start, label_));
  read(std::span(start).subspan(kNpyPreamble));
  header_ = read_npy_header(start, label_);
  if (header_.shape.empty() || header_.shape.front() == 0)
    reject("{} has no rows; give one for each sample", label_);
  if (header_.big_endian || header_.fortran_order)
    reject(
        "{} is big-endian or in Fortran's order, so it cannot be read row by row; save "
        "numpy.ascontiguousarray of it, in the machine's byte order",
        label_);
}

Names ArrayRows::names_in(const fs::path& file) {
  std::array<std::byte, kNpyPreamble> start{};
  plain_source(file)(start);
  if (is_npy(start)) return {""};
  const std::shared_ptr<zip_t> archive = open_zip(file);
  Names names;
  for (zip_uint64_t index = 0; const char* const member = zip_get_name(archive.get(), index, 0);
       ++index) {
    if (const std::string_view name = member; name.ends_with(kSuffix) && name != kSuffix)
      names.emplace_back(name.substr(0, name.size() - kSuffix.size()));
  }
  if (names.empty())
    reject("{} holds no arrays; if it holds images, unpack it", quote(file.string()));
  return names;
}

void ArrayRows::read(std::span<std::byte> target) {
  if (source_(target) != std::ssize(target))
    reject("{} is truncated or damaged; save it again", label_);
}

Tensor ArrayRows::row(std::size_t index) {
  Tensor tensor(dtype(), Shape(shape().begin() + 1, shape().end()));
  for (; next_ <= index; ++next_) read(tensor.bytes());
  // Reading past the end makes libzip verify the checksum.
  if (std::byte more{}; std::cmp_equal(next_, shape().front()) && source_({&more, 1}) != 0)
    reject("{} is damaged; save it again", label_);
  return tensor;
}

}  // namespace trtdyno::data
