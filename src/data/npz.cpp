#include "data/npz.hpp"

#include <zip.h>

#include <list>
#include <memory>

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/owned.hpp"
#include "core/text.hpp"
#include "data/npy.hpp"

namespace trtdyno::data {
namespace {

constexpr std::string_view kSuffix = ".npy";

using Source = Owned<zip_source_t, zip_source_free>;
using Archive = Owned<zip_t, zip_discard>;

/// Null if `source` holds no archive. The archive takes a reference of its own.
Archive open_archive(const Source& source, int flags) {
  if (!source) throw std::bad_alloc();
  Archive archive(zip_open_from_source(source.get(), flags, nullptr));
  if (archive) zip_source_keep(source.get());
  return archive;
}

std::string read_member(const Archive& archive, const zip_stat_t& member,
                        const std::string& label) {
  require_memory(member.size, [&] { return label; });
  const Owned<zip_file_t, zip_fclose> file(zip_fopen_index(archive.get(), member.index, 0));
  // Reading past the end makes libzip verify the checksum.
  std::string content(member.size + 1, '\0');
  const bool whole =
      file && std::cmp_equal(zip_fread(file.get(), content.data(), content.size()), member.size);
  if (!whole || zip_error_code_zip(zip_file_get_error(file.get())) != ZIP_ER_OK) {
    reject("{} is damaged; save it again", label);
  }
  content.pop_back();
  return content;
}

void add_member(const Archive& archive, const std::string& name, const std::string& content) {
  Source source(zip_source_buffer(archive.get(), content.data(), content.size(), 0));
  const zip_int64_t index =
      zip_file_add(archive.get(), name.c_str(), source.get(), ZIP_FL_ENC_GUESS);
  if (index < 0)
    fail("cannot store {} in a .npz file: {}", quote(name), zip_strerror(archive.get()));
  std::ignore = source.release();
  zip_set_file_compression(archive.get(), static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
}

std::string content_of(const Source& source) {
  zip_stat_t status;
  zip_stat_init(&status);
  if (zip_source_stat(source.get(), &status) < 0 || zip_source_open(source.get()) < 0)
    throw std::bad_alloc();
  std::string content(status.size, '\0');
  zip_source_read(source.get(), content.data(), content.size());
  zip_source_close(source.get());
  return content;
}

}  // namespace

bool is_zip(ByteView bytes) { return as_text(bytes).starts_with("PK\x03\x04"); }

TensorMap decode_npz(ByteView bytes, const std::string& label) {
  const Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr));
  const Archive archive = open_archive(source, ZIP_RDONLY);
  if (!archive) reject("{} is a truncated or damaged .npz file; save it again", label);
  TensorMap tensors;
  zip_stat_t member;
  for (zip_uint64_t index = 0; zip_stat_index(archive.get(), index, 0, &member) == 0; ++index) {
    std::string_view name = member.name;
    if (!name.ends_with(kSuffix)) {
      reject("{} holds {}, which is no array; save the inputs with numpy.savez", label,
             quote(name));
    }
    name.remove_suffix(kSuffix.size());
    const std::string inner = fmt::format("{} in {}", quote(name), label);
    tensors.emplace(name, decode_npy(as_bytes(read_member(archive, member, inner)), inner));
  }
  return tensors;
}

std::string encode_npz(const TensorMap& tensors) {
  const Source source(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  Archive archive = open_archive(source, ZIP_TRUNCATE);
  if (!archive) throw std::bad_alloc();
  // libzip reads the members only when the archive is closed.
  std::list<std::string> members;
  for (const auto& [name, tensor] : tensors) {
    add_member(archive, name + std::string(kSuffix), members.emplace_back(encode_npy(tensor)));
  }
  if (zip_close(archive.get()) != 0)
    fail("cannot make a .npz file: {}", zip_strerror(archive.get()));
  std::ignore = archive.release();
  return content_of(source);
}

}  // namespace trtdyno::data
