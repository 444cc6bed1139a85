#pragma once

#include <string>
#include <vector>

#include "core/text.hpp"
#include "trtdyno/result/tuning.hpp"

namespace trtdyno::tuning {

/// How one region computes.
enum class Style {
  fp32,
  fp16,
  narrow,        ///< In 8 bits, with every Q/DQ that a plain conversion has.
  layers_only,   ///< The same, but with none at sums, pooling and concatenation.
  all_but_last,  ///< The same, but its last layer has none.
};

inline constexpr std::size_t kStyles = 5;
inline bool is_narrow(Style style) { return style >= Style::narrow; }

struct Variant {
  /// "int8" or "fp8"; empty if no region is narrow.
  std::string narrow;
  /// One for each region.
  std::vector<Style> styles;
  /// The builder's highest optimisation level.
  bool thorough = false;

  bool operator==(const Variant&) const = default;
};

struct RegionTraits {
  std::size_t group = 0;
  /// By 8-bit type, the narrow styles that make a difference here.
  std::map<std::string, std::vector<Style>> narrow_styles;
  /// The error that 8 bits add here, in any unit.
  double sensitivity = 1;
  /// See result_shares().
  std::optional<double> result_share;
};

/// What there is to choose from.
struct Space {
  std::vector<RegionTraits> regions;
  /// What a region that is not narrow may be, the usual first.
  std::vector<Style> wide_styles;
  Names narrow_types;
  bool has_thorough = false;
  /// The 8-bit types whose plain variants leave out a layer before the last region.
  Names partial_types;

  Style usual() const { return wide_styles.front(); }
  std::vector<Style> styles_for(std::size_t region, const std::string& narrow) const;
  /// "fp32", then "fp16" and the 8-bit types where they are offered.
  Names plain_names() const;
  Variant plain(const std::string& name) const;
};

/// "fp16", or "int8, layers only".
std::string describe(Style style, const std::string& narrow);

/// A finished trial.
struct Attempt {
  Variant variant;
  Trial trial;
  /// For a plain variant, each region's share of its time. Empty if that is not known.
  std::vector<double> shares;
  /// It had failed in an earlier run.
  bool retried = false;
};

}  // namespace trtdyno::tuning
