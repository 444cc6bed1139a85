#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::rewrite {

/// An extent that is not known is a symbol: a number past every real extent, which stands for a
/// product of free dimensions. So it goes through Gather and Concat as any other number does, and
/// two extents are surely equal if their numbers are.
class Symbols {
 public:
  /// Slices end at the largest integer, which is no symbol.
  static bool is_symbol(std::int64_t extent) { return extent >= kFirst && extent < 2 * kFirst; }

  /// For a dimension of the user's, or one that name_of() gave.
  std::int64_t named(const std::string& name);
  static std::string name_of(std::int64_t symbol);
  std::int64_t fresh() { return named("#free" + std::to_string(products_.size())); }

  std::int64_t product(const Shape& extents);
  /// Nothing unless it surely divides.
  std::optional<std::int64_t> quotient(std::int64_t whole, std::int64_t part);

 private:
  static constexpr std::int64_t kFirst = 0x05a5'a000'0000'0000;

  struct Product {
    std::int64_t factor = 1;
    /// Sorted symbols.
    Shape dimensions;
    auto operator<=>(const Product&) const = default;
  };
  Product factors_of(std::int64_t extent) const;
  std::int64_t number_of(const Product& product);

  std::vector<Product> products_;
  std::map<Product, std::int64_t> numbers_;
  std::map<std::string, std::int64_t> named_;
};

/// Whether a dimension's name says that it equals the others of that name.
bool is_telling_name(const std::string& name);

}  // namespace trtdyno::rewrite
