#include "runtime/recipe_options.hpp"

#include "backends/tensorrt/settings.hpp"
#include "operations/trtexec/flags.hpp"
#include "result/fields.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

using runtime::options_of;

/// Gives a member a value other than its default. A member of a new type needs a case here.
template <class Value>
void vary(Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    value = !value;
  } else if constexpr (std::is_arithmetic_v<Value>) {
    value = 3;
  } else if constexpr (std::is_same_v<Value, DType>) {
    value = DType::float16;
  } else if constexpr (std::is_convertible_v<const char*, Value>) {
    value = "none";
  } else if constexpr (HasFields<Value>) {
    for_each_field(value, [](std::string_view, auto& member) { vary(member); });
  } else if constexpr (requires { value.has_value(); }) {
    vary(value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    vary(value.emplace_back());
  } else if constexpr (requires { typename Value::mapped_type; }) {
    vary(value["workspace"]);
  } else {
    value = [](auto&) {};
  }
}

using VariedRecipes = std::map<std::string, Recipe>;

template <class Part>
void vary_each(Part& part, const Recipe& whole, const std::string& path, VariedRecipes& recipes) {
  for_each_field(part, [&]<class Member>(std::string_view name, Member& member) {
    if constexpr (HasFields<Member>) {
      vary_each(member, whole, path + std::string(name) + ".", recipes);
    } else {
      const Member usual = member;
      vary(member);
      recipes[path + std::string(name)] = whole;
      member = usual;
    }
  });
}

/// For every member of a Recipe and of the structs in it, a recipe in which only that one is set.
VariedRecipes one_recipe_for_each_member() {
  VariedRecipes recipes;
  Recipe recipe;
  vary_each(recipe, recipe, "", recipes);
  return recipes;
}

TEST(RecipeOptions, EveryMemberIsAnOptionOfItsOwnAndSoInTheCacheKey) {
  EXPECT_THAT(options_of({}), IsEmpty());
  std::set<std::string> names;
  for (const auto& [member, recipe] : one_recipe_for_each_member()) {
    const runtime::OptionValues options = options_of(recipe);
    ASSERT_EQ(options.size(), 1U) << member << " needs a row in recipe_options.cpp";
    EXPECT_TRUE(names.insert(options.begin()->first).second) << member;
  }
  EXPECT_THAT(names, AllOf(Contains("no-tf32"), Contains("calib-cache"), Contains("on_config")));
}

TEST(RecipeOptions, WhatIsSpelledReadsBackAsTheSameRecipe) {
  for (const auto& [member, recipe] : one_recipe_for_each_member()) {
    Recipe read;
    for (const auto& [part, options] : runtime::recipe_options()) {
      for (const runtime::RecipeOption& option : options) {
        const auto text = option.member.spell(recipe);
        if (text && option.member.read) option.member.read(read, option.name, *text);
      }
    }
    EXPECT_EQ(FieldWriter().write(read), FieldWriter().write(recipe)) << member;
  }
}

TEST(RecipeOptions, TheirSpellingIsThatOfStoredKeysAndManifests) {
  Recipe recipe;
  vary(recipe);
  EXPECT_EQ(runtime::spell_options(options_of(recipe)),
            "--builder-flag workspace:on --calib none --calib-cache none --calib-method none "
            "--calib-percentile 3 --calib-samples 3 "
            "--convert-io --debug-tensor none --debug-unfused --direct-io --embed-plugin none "
            "--exclude-lean-runtime "
            "--exclude-output none --gpu-fallback --hardware-compatible none --instance-norm none "
            "--layer-device workspace:none "
            "--layer-precision workspace:float16 --mark-output none --max-aux-streams 3 "
            "--max-tactics 3 --memory-pool workspace:3B "
            "--no-check --no-parsed-plugins --no-tf32 on_config on_network --opt-level 3 "
            "--parser-flag workspace:on --precision none --precision-method none "
            "--preview workspace:on --profile workspace:3 --profiling-verbosity none --refittable "
            "--rewrite none --runtime-platform none "
            "--sparsity --strip-weights --strongly-typed --tactic-source workspace:on --target "
            "none --target-gpu none "
            "--tensor-format workspace:none --tensor-type workspace:float16 --tiling-l2-bytes 3 "
            "--tiling-level 3 --timing-iterations 3 --timing-only "
            "--version-compatible --weight-streaming");
}

/// Whether a backend's `translate` gives something else for `options`, or else refuses them.
template <class Translate>
bool is_heeded(const BuilderOptions& options, const Translate& translate) {
  try {
    return translate(options) != translate(BuilderOptions{});
  } catch (const InputError&) {
    return true;
  }
}

TEST(RecipeOptions, NoBuilderOptionIsDroppedOnItsWayToTensorRT) {
  tensorrt::Installation trt({});
  trt.release.major = 10;
  trt.offer.optimization_level = true;
  const auto for_drivers = [&](const BuilderOptions& options) {
    return FieldWriter().write(tensorrt::builder_settings(trt, options, {}, std::nullopt));
  };
  const auto for_trtexec = [&](const BuilderOptions& options) {
    return trtexec::build_flags(trt.release, {.builder = options});
  };
  for (const auto& [member, recipe] : one_recipe_for_each_member()) {
    if (!member.starts_with("builder.")) continue;
    EXPECT_TRUE(is_heeded(recipe.builder, for_trtexec)) << member;
    // Profiles go with the network's inputs.
    EXPECT_TRUE(member == "builder.profiles" || is_heeded(recipe.builder, for_drivers)) << member;
  }
}

}  // namespace
}  // namespace trtdyno::test
