#include "tune/space.hpp"

namespace trtdyno::tuning {

std::vector<Style> Space::styles_for(std::size_t region, const std::string& narrow) const {
  std::vector<Style> styles = wide_styles;
  const auto& offered = regions[region].narrow_styles;
  if (offered.contains(narrow)) std::ranges::copy(offered.at(narrow), std::back_inserter(styles));
  return styles;
}

Names Space::plain_names() const {
  Names names{"fp32"};
  if (usual() == Style::fp16) names.emplace_back("fp16");
  names.insert(names.end(), narrow_types.begin(), narrow_types.end());
  return names;
}

Variant Space::plain(const std::string& name) const {
  Variant variant{holds(narrow_types, name) ? name : ""};
  const Style wide = name == "fp32" ? Style::fp32 : usual();
  for (const RegionTraits& region : regions)
    variant.styles.push_back(region.narrow_styles.contains(name) ? Style::narrow : wide);
  return variant;
}

std::string describe(Style style, const std::string& narrow) {
  if (!is_narrow(style)) return style == Style::fp32 ? "fp32" : "fp16";
  if (style == Style::narrow) return narrow;
  return narrow + (style == Style::layers_only ? ", layers only" : ", all but its last layer");
}

}  // namespace trtdyno::tuning
