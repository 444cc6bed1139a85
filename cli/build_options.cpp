#include "option.hpp"
#include "runtime/recipe_options.hpp"

namespace trtdyno::cli {
namespace {

using runtime::RecipePart;

OptionGroup recipe_group(std::string title, RecipePart part, const std::vector<Option>& more = {}) {
  OptionGroup group{std::move(title)};
  for (const runtime::RecipeOption& option : runtime::recipe_options().at(part)) {
    const auto apply = [&option](Settings& settings, const Argument& argument) {
      option.member.read(settings.options.recipe, argument.flag(), argument.value);
    };
    group.options.push_back({option.name, option.value_name, option.help, apply});
  }
  group.options.insert(group.options.end(), more.begin(), more.end());
  return group;
}

}  // namespace

const OptionGroup& precision_options() {
  static const OptionGroup group = recipe_group("Precision", RecipePart::precision);
  return group;
}

const OptionGroup& rewrite_options() {
  static const OptionGroup group = recipe_group("Graph", RecipePart::rewrite);
  return group;
}

const OptionGroup& target_options() {
  static const OptionGroup group = recipe_group("Graph", RecipePart::target);
  return group;
}

const OptionGroup& calibration_options() {
  static const OptionGroup group = recipe_group("Precision", RecipePart::calibration);
  return group;
}

const OptionGroup& network_options() {
  static const OptionGroup group = recipe_group("Network (TensorRT)", RecipePart::network);
  return group;
}

const OptionGroup& builder_options() {
  static const OptionGroup group = recipe_group(
      "Builder (TensorRT)", RecipePart::builder,
      {
          {"timing-cache", "FILE", "A timing cache to read and add to",
           [](Settings& s, const Argument& a) { s.options.cache.timing_cache = a.value; }},
          {"fresh", "", "Build even if the engine is cached",
           [](Settings& s, const Argument&) { s.options.cache.fresh = true; }},
          {"no-cache", "", "Neither read nor write the engine cache",
           [](Settings& s, const Argument&) { s.options.cache.engines = false; }},
      });
  return group;
}

}  // namespace trtdyno::cli
