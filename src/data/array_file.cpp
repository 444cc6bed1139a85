#include "data/array_file.hpp"

#include <zip.h>

#include <fstream>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"
#include "data/tensor_files.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kMemberSuffix = ".npy";

/// Returns how many bytes it gave, or -1.
using ByteReader = std::function<std::int64_t(std::span<std::byte>)>;

std::shared_ptr<zip_t> open_zip(const fs::path& file) {
  zip_t* const archive = zip_open(file.c_str(), ZIP_RDONLY, nullptr);
  if (archive == nullptr)
    reject("{} is neither a folder nor a whole .npz or .npy file; save the arrays with numpy.savez",
           quote(file.string()));
  return {archive, zip_discard};
}

ByteReader plain_reader(const fs::path& file) {
  return [stream = std::make_shared<std::ifstream>(file, std::ios::binary)](
             std::span<std::byte> target) {
    return stream->read(reinterpret_cast<char*>(target.data()), std::ssize(target)).gcount();
  };
}

ByteReader member_reader(const fs::path& file, const std::string& name) {
  const std::shared_ptr<zip_t> archive = open_zip(file);
  const std::shared_ptr<zip_file_t> member(
      zip_fopen(archive.get(), (name + std::string(kMemberSuffix)).c_str(), 0),
      [archive](zip_file_t* opened) {
        if (opened != nullptr) zip_fclose(opened);
      });
  return [member](std::span<std::byte> target) {
    return member ? zip_fread(member.get(), target.data(), target.size()) : -1;
  };
}

Names array_names_in(const fs::path& file) {
  std::array<std::byte, kNpyPreamble> start{};
  plain_reader(file)(start);
  if (is_npy(start) || lowercase(file.extension().string()) == ".npy") return {""};
  const std::shared_ptr<zip_t> archive = open_zip(file);
  Names names;
  for (zip_uint64_t index = 0; const char* const member = zip_get_name(archive.get(), index, 0);
       ++index) {
    if (const std::string_view name = member;
        name.ends_with(kMemberSuffix) && name != kMemberSuffix)
      names.emplace_back(name.substr(0, name.size() - kMemberSuffix.size()));
  }
  if (names.empty())
    reject("{} holds no arrays; if it holds images, unpack it", quote(file.string()));
  return names;
}

/// One array, from its start to its end.
class ArrayStream {
 public:
  ArrayStream(const fs::path& file, const std::string& name)
      : label_((name.empty() ? "" : quote(name) + " in ") + quote(file.string())),
        source_(name.empty() ? plain_reader(file) : member_reader(file, name)),
        start_(kNpyPreamble) {
    read(start_);
    start_.resize(npy_header_size(start_, label_));
    read(std::span(start_).subspan(kNpyPreamble));
    header_ = read_npy_header(start_, label_);
  }

  const NpyHeader& header() const { return header_; }

  Tensor piece(std::size_t place, const Shape& shape) {
    require_memory(byte_size(header_.dtype, shape), [&] { return label_; });
    Tensor tensor(header_.dtype, shape);
    if (header_.big_endian || header_.fortran_order) {
      if (!whole_) whole_ = read_whole();
      return {header_.dtype, shape,
              whole_->bytes().subspan(place * tensor.bytes().size(), tensor.bytes().size())};
    }
    for (; next_ <= place; ++next_) read(tensor.bytes());
    // Reading past the end makes libzip verify the checksum.
    if (std::byte more{};
        next_ * tensor.size() == element_count(header_.shape) && source_({&more, 1}) != 0)
      reject("{} is damaged; save it again", label_);
    return tensor;
  }

 private:
  void read(std::span<std::byte> target) {
    if (source_(target) != std::ssize(target))
      reject("{} is truncated or damaged; save it again", label_);
  }

  Tensor read_whole() {
    const std::size_t size = byte_size(header_.dtype, header_.shape);
    require_memory(2 * size, [&] { return label_; });
    std::vector<std::byte> bytes = start_;
    bytes.resize(start_.size() + size);
    read(std::span(bytes).last(size));
    return decode_npy(bytes, label_);
  }

  std::string label_;
  ByteReader source_;
  std::vector<std::byte> start_;
  NpyHeader header_{};
  std::size_t next_ = 0;
  std::optional<Tensor> whole_;
};

/// Polygraphy saves a folder with a file such as 0000000001.json for each iteration.
bool is_polygraphy_iteration(const fs::path& file) {
  const std::string stem = file.stem().string();
  return file.extension() == ".json" && stem.size() == 10 &&
         stem.find_first_not_of("0123456789") == std::string::npos;
}

/// "2.npz" before "10.npz".
std::string numerical_key(const fs::path& file) {
  constexpr std::size_t kDigits = 20;
  const std::string name = file.filename().string();
  std::string key;
  for (std::size_t at = 0, end = 0; at < name.size(); at = std::max(end, at + 1)) {
    end = std::min(name.find_first_not_of("0123456789", at), name.size());
    key +=
        end == at ? name.substr(at, 1) : fmt::format("{:0>{}}", name.substr(at, end - at), kDigits);
  }
  return key;
}

}  // namespace

std::vector<fs::path> list_array_files(const fs::path& folder) {
  std::vector<fs::path> files = list_folder(folder);
  std::erase_if(files, [](const fs::path& file) {
    return file.filename().string().starts_with('.') ||
           !(holds(Names{".npy", ".npz"}, lowercase(file.extension().string())) ||
             is_polygraphy_iteration(file));
  });
  std::ranges::stable_sort(files, {}, numerical_key);
  return files;
}

ArrayFile::ArrayFile(fs::path path, std::string name, const Names& needed)
    : path_(std::move(path)), name_(std::move(name)) {
  const Names names = array_names_in(path_);
  for (const std::string& array : names) {
    try {
      const NpyHeader header = ArrayStream(path_, array).header();
      arrays_.push_back({array, header.dtype, header.shape});
    } catch (const InputError&) {
      if (names.size() == 1 || holds(needed, array)) throw;
    }
  }
  if (arrays_.empty()) reject("{} holds no array of numbers; save it again", label());
}

ArrayFile::ArrayFile(fs::path path, std::string name, TensorMap tensors)
    : path_(std::move(path)),
      name_(std::move(name)),
      loaded_(std::make_shared<const TensorMap>(std::move(tensors))) {
  for (const auto& [array, tensor] : *loaded_)
    arrays_.push_back({array, tensor.dtype(), tensor.shape()});
}

std::vector<ArrayFile> ArrayFile::open(const fs::path& path, const Names& needed) {
  std::vector<ArrayFile> files;
  if (is_folder(path)) {
    for (const fs::path& file : list_array_files(path))
      files.push_back(is_polygraphy_iteration(file)
                          ? ArrayFile(file, file.filename(), read_tensor_file(file).front())
                          : ArrayFile(file, file.filename(), needed));
    if (files.empty()) reject("{} holds no .npy or .npz file", quote(path.string()));
  } else if (std::error_code ignored; fs::is_regular_file(path, ignored) &&
                                      lowercase(path.extension().string()) != ".json") {
    files.push_back({path, "", needed});
  } else {
    std::vector<TensorMap> iterations = read_tensor_file(path);
    for (TensorMap& tensors : iterations)
      files.push_back({path, iterations.size() > 1 ? fmt::format("iteration {}", files.size()) : "",
                       std::move(tensors)});
  }
  return files;
}

std::string ArrayFile::label() const { return quote(path_.string()); }

ArrayFile::Reader ArrayFile::reader(const std::string& array) const {
  if (!loaded_)
    return std::bind_front(&ArrayStream::piece, std::make_shared<ArrayStream>(path_, array));
  return [loaded = loaded_, array](std::size_t place, const Shape& shape) {
    const Tensor& whole = loaded->at(array);
    const std::size_t size = byte_size(whole.dtype(), shape);
    return Tensor(whole.dtype(), shape, whole.bytes().subspan(place * size, size));
  };
}

}  // namespace trtdyno::data
