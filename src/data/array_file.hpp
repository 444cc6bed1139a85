#pragma once

#include <functional>
#include <memory>

#include "core/files.hpp"
#include "core/signature.hpp"

namespace trtdyno::data {

/// The arrays of a .npy or .npz file, or one iteration of Polygraphy's, read piece by piece.
class ArrayFile {
 public:
  /// Gives an array's piece by its place, which may only rise from call to call.
  using Reader = std::function<Tensor(std::size_t place, const Shape& shape)>;

  /// One for each iteration of Polygraphy's file, and for each such file in a folder. Arrays that
  /// hold no numbers are passed over, unless they are `needed`.
  static std::vector<ArrayFile> open(const fs::path& path, const Names& needed);

  /// The array of a .npy file has an empty name.
  const std::vector<TensorInfo>& arrays() const { return arrays_; }
  /// For messages.
  std::string label() const;
  /// What tells it from the others that were opened with it; empty if there are none.
  const std::string& name() const { return name_; }
  Reader reader(const std::string& array) const;

 private:
  ArrayFile(fs::path path, std::string name, const Names& needed);
  ArrayFile(fs::path path, std::string name, TensorMap tensors);

  fs::path path_;
  std::string name_;
  std::vector<TensorInfo> arrays_;
  /// Null unless the file had to be read whole.
  std::shared_ptr<const TensorMap> loaded_;
};

/// A folder's .npy and .npz files, with numbers in their names in numerical order.
std::vector<fs::path> list_array_files(const fs::path& folder);

}  // namespace trtdyno::data
