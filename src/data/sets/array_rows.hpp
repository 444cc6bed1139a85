#pragma once

#include <functional>

#include "core/files.hpp"
#include "core/text.hpp"
#include "data/npy.hpp"

namespace trtdyno::data {

/// Reads an array in a .npy file, or in a .npz file, along its first axis, without loading it.
class ArrayRows {
 public:
  /// `name` is empty for a .npy file.
  ArrayRows(const fs::path& file, const std::string& name);

  /// The arrays in a .npz file, or one empty name for a .npy file. Rejects any other file.
  static Names names_in(const fs::path& file);

  DType dtype() const { return header_.dtype; }
  const Shape& shape() const { return header_.shape; }
  const std::string& label() const { return label_; }

  /// Rows can only be read in rising order.
  Tensor row(std::size_t index);

 private:
  void read(std::span<std::byte> target);

  std::string label_;
  /// Returns how many bytes it gave, or -1.
  std::function<std::int64_t(std::span<std::byte>)> source_;
  NpyHeader header_{};
  std::size_t next_ = 0;
};

}  // namespace trtdyno::data
