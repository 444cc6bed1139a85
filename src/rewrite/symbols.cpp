#include "rewrite/symbols.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr std::string_view kNumbered = "#symbol";

}  // namespace

std::int64_t Symbols::named(const std::string& name) {
  if (name.starts_with(kNumbered)) {
    const double place = to_number(name.substr(kNumbered.size())).value_or(-1);
    if (place >= 0 && place < static_cast<double>(products_.size()))
      return kFirst + static_cast<std::int64_t>(place);
  }
  if (!named_.contains(name)) named_[name] = number_of({1, {kFirst + std::ssize(products_)}});
  return named_.at(name);
}

std::string Symbols::name_of(std::int64_t symbol) {
  return std::string(kNumbered) + std::to_string(symbol - kFirst);
}

Symbols::Product Symbols::factors_of(std::int64_t extent) const {
  const auto place = static_cast<std::size_t>(extent - kFirst);
  return is_symbol(extent) && place < products_.size() ? products_[place] : Product{extent};
}

std::int64_t Symbols::number_of(const Product& product) {
  if (product.dimensions.empty() || product.factor == 0) return product.factor;
  const auto [found, added] = numbers_.try_emplace(product, kFirst + std::ssize(products_));
  if (added) products_.push_back(product);
  return found->second;
}

std::int64_t Symbols::product(const Shape& extents) {
  Product all;
  for (const std::int64_t extent : extents) {
    const Product one = factors_of(extent);
    if (__builtin_mul_overflow(all.factor, one.factor, &all.factor)) return fresh();
    all.dimensions.insert(all.dimensions.end(), one.dimensions.begin(), one.dimensions.end());
  }
  std::ranges::sort(all.dimensions);
  return number_of(all);
}

std::optional<std::int64_t> Symbols::quotient(std::int64_t whole, std::int64_t part) {
  const Product above = factors_of(whole);
  const Product below = factors_of(part);
  if (below.factor <= 0 || above.factor % below.factor != 0 ||
      !std::ranges::includes(above.dimensions, below.dimensions))
    return std::nullopt;
  Product rest{above.factor / below.factor};
  std::ranges::set_difference(above.dimensions, below.dimensions,
                              std::back_inserter(rest.dimensions));
  return number_of(rest);
}

bool is_telling_name(const std::string& name) { return !holds(Names{"", "?", "-1", "None"}, name); }

}  // namespace trtdyno::rewrite
