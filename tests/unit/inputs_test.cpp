#include "core/fail.hpp"
#include "data/generate.hpp"
#include "data/input_plan.hpp"
#include "data/shape_grammar.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

using Shapes = std::map<std::string, Shape>;

const Port& image() {
  static const Port port{"image", DType::float32, {-1, 3, -1, -1}, {"N", "", "height", "width"}};
  return port;
}

std::vector<Port> text() {
  return {{"ids", DType::int64, {-1, -1}, {"batch_size", "sequence_length"}},
          {"mask", DType::int64, {-1, -1}, {"batch_size", "sequence_length"}}};
}

data::InputPlan plan_for(const std::vector<Port>& inputs, const InputOptions& options = {},
                         const std::vector<Profile>& profiles = {}) {
  return {{inputs, {{.name = "out", .rank_known = false}}}, options, profiles, 0, Reporter()};
}

Shapes shapes_for(const std::vector<Port>& inputs, const InputOptions& options = {},
                  const std::vector<Profile>& profiles = {}) {
  Shapes shapes;
  for (const auto& [name, tensor] : plan_for(inputs, options, profiles).make(inputs))
    shapes[name] = tensor.shape();
  return shapes;
}

TEST(ShapeGrammar, IsTrtexecs) {
  EXPECT_EQ(data::parse_shapes("--shape", {"a:1x3,b:0:2,'c,d':scalar", "e*:4"}),
            (Shapes{{"a", {1, 3}}, {"b:0", {2}}, {"c,d", {}}, {"e*", {4}}}));
  for (const char* bad : {"1x3", "a:", "a:1x", "a:1X3", "a:-1x3", ":1", "a:1,a:2", "a:1,",
                          "a:99999999999999999999"}) {
    EXPECT_THAT(error_of([&] { data::parse_shapes("--shape", {bad}); }), HasSubstr("--shape: "))
        << bad;
  }
  EXPECT_EQ(format_range(data::parse_profile("--profile", "a:1x2..8x2").at("a")), "1x2..8x2..8x2");
}

TEST(Shapes, ABatchAndTokensHaveDefaultsThatAreAnnounced) {
  Transcript heard;
  const data::InputPlan plan({text(), {}}, {}, {}, 0, Reporter(heard.observer()));
  EXPECT_EQ(plan.make(text()).at("mask").shape(), (Shape{1, 128}));
  EXPECT_THAT(heard.notes, ElementsAre(HasSubstr("\"batch_size\" is free: using 1"),
                                       HasSubstr("\"sequence_length\" is free: using 128")));
}

TEST(Shapes, NamedDimensionsAreShared) {
  EXPECT_EQ(shapes_for(text(), {.shapes = {{"ids", {4, 16}}}}).at("mask"), (Shape{4, 16}));
  EXPECT_EQ(shapes_for({image()}, {.dims = {{"height", 8}, {"width", 9}}, .batch = 2}).at("image"),
            (Shape{2, 3, 8, 9}));
  EXPECT_THAT(error_of([] { plan_for(text(), {.shapes = {{"ids", {4, 16}}}, .batch = 2}); }),
              HasSubstr("is 4 from --shape, but 2 from --batch"));
}

TEST(Shapes, OtherFreeDimensionsAreAskedFor) {
  const Port audio{"input_values", DType::float32, {-1, -1}, {"batch_size", "sequence_length"}};
  const Port points{"points", DType::float32, {-1, 3}, {"num_points"}};
  const Port past{"past", DType::float32, {1, 4, -1, 8}, {"", "", "past_sequence_length"}};
  for (const Port& port : {audio, points, past, Port{.name = "any", .rank_known = false}}) {
    EXPECT_THROW(plan_for({port}), MissingArguments) << port.name;
  }
  try {
    plan_for({image()});
    FAIL();
  } catch (const MissingArguments& error) {
    EXPECT_THAT(error.what(), HasSubstr("image: float32 [N]x3x[height]x[width]"));
    EXPECT_THAT(error.arguments(), ElementsAre("--shape", "image:1x3x224x224"));
  }
}

TEST(Shapes, AreCheckedAgainstTheModel) {
  const auto error_for = [](const InputOptions& options) {
    return error_of([&] { plan_for({image()}, options); });
  };
  EXPECT_THAT(error_for({.shapes = {{"image", {1, 4, 8, 8}}}}), HasSubstr("does not fit"));
  EXPECT_THAT(error_for({.shapes = {{"image", {3, 8, 8}}}}), HasSubstr("does not fit"));
  EXPECT_THAT(error_for({.shapes = {{"images", {1, 3, 8, 8}}}}),
              HasSubstr("choose from \"image\""));
  EXPECT_THAT(error_for({.dims = {{"hieght", 8}}}), HasSubstr("choose from \"height\""));
  EXPECT_THAT(error_of([] { plan_for({{"x", DType::float32, {1, 8}}}, {.batch = 2}); }),
              HasSubstr("no free batch dimension"));
}

TEST(Batch, IsOnlyADimensionThatCountsSamples) {
  EXPECT_EQ(plan_for({{"x", DType::float32, {8, 3}}}).batch(), 8);
  EXPECT_EQ(plan_for({{"x", DType::int64, {-1, -1}, {"seq", "batch"}}}, {.batch = 2}).batch(), 2);
  EXPECT_EQ(plan_for({{"x", DType::int64, {128, 2}, {"seq", "batch"}}}).batch(), 2);
  EXPECT_EQ(
      plan_for({{"x", DType::float32, {-1, 3}, {"num_points"}}}, {.shapes = {{"x", {500, 3}}}})
          .batch(),
      1);
  EXPECT_EQ(plan_for({{"a", DType::float32, {8, 3}}, {"b", DType::float32, {3, 5}}}).batch(), 1);
}

TEST(Profiles, AreCompletedThroughSharedNamesAndChecked) {
  const Profile given{{"ids", {{1, 4}, {2, 16}, {8, 32}}}};
  EXPECT_EQ(format_range(plan_for(text(), {}, {given}).profiles().at(0).at("mask")),
            "1x4..2x16..8x32");
  EXPECT_EQ(shapes_for(text(), {.batch = 8}, {given}).at("mask"), (Shape{8, 16}));
  EXPECT_THAT(error_of([&] { plan_for(text(), {.batch = 9}, {given}); }),
              HasSubstr("9x16 is outside the profile 1x4..2x16..8x32"));
  EXPECT_THAT(error_of([] { plan_for(text(), {}, {{{"ids", {{1, 4}, {2, 64}, {8, 32}}}}}); }),
              HasSubstr("dimension 1 of \"ids\" has min 4, opt 64 and max 32"));
}

TEST(ShapeTensors, TakeValuesOrARangeAndAreNeverInvented) {
  const std::vector<Port> inputs{
      {.name = "size", .dtype = DType::int64, .shape = {2}, .use = {.sets_shapes = true}}};
  const Profile range{{"size", {{1, 1}, {2, 3}, {4, 4}}}};
  EXPECT_THROW(plan_for(inputs).check_contents(), MissingArguments);
  EXPECT_THAT(values_of(plan_for(inputs, {}, {range}).make(inputs).at("size")), ElementsAre(2, 3));
  EXPECT_EQ(
      format_range(plan_for(inputs, {.values = {{"size", {5, 6}}}}).profiles().at(0).at("size")),
      "5x6");
  EXPECT_THAT(
      error_of([&] { plan_for(inputs, {.values = {{"size", {5, 1}}}}, {range}).check_contents(); }),
      HasSubstr("outside the profile"));
}

TEST(GivenTensors, AreNarrowedOnlyWithoutLoss) {
  const std::vector<Port> model{{"ids", DType::int64, {1}}};
  const std::vector<Port> engine{{"ids", DType::int32, {1}}};
  const auto make = [&](DType dtype, double value) {
    return plan_for(model, {.tensors = {{"ids", tensor_of(dtype, {1}, {value})}}}).make(engine);
  };
  EXPECT_EQ(make(DType::int64, 7).at("ids").dtype(), DType::int32);
  EXPECT_THAT(error_of([&] { make(DType::int64, 1e10); }), HasSubstr("cannot hold"));
  EXPECT_THAT(error_of([&] { make(DType::float32, 7); }),
              HasSubstr("takes int64, and was given float32"));
}

TEST(GeneratedInputs, DependOnTheSeedAndTheName) {
  const auto make = [](const char* name, std::uint64_t seed) {
    return values_of(data::generate_input({name}, {50}, seed));
  };
  EXPECT_EQ(make("a", 0), make("a", 0));
  EXPECT_NE(make("a", 0), make("a", 1));
  EXPECT_NE(make("a", 0), make("b", 0));
}

TEST(GeneratedInputs, SuitTheirUse) {
  const auto range = [](const Port& port) {
    const auto [least, most] =
        std::ranges::minmax(values_of(data::generate_input(port, {5000}, 0)));
    return std::vector{least, most};
  };
  EXPECT_THAT(range({.name = "ids", .dtype = DType::int64, .use = {.index_limit = 30}}),
              ElementsAre(0, 29));
  EXPECT_THAT(range({.name = "ids", .dtype = DType::int8, .use = {.index_limit = 500}}),
              ElementsAre(0, 127));
  EXPECT_THAT(range({.name = "attention_Mask", .dtype = DType::int64}), ElementsAre(1, 1));
  EXPECT_THAT(range({.name = "unknown", .dtype = DType::int32}), ElementsAre(0, 1));
  EXPECT_THAT(range({.name = "divisor", .dtype = DType::int32, .use = {.positive = true}}),
              ElementsAre(1, 2));
  EXPECT_THAT(range({.name = "pixels", .dtype = DType::uint8}), ElementsAre(0, 255));
  EXPECT_THAT(range({.name = "x", .dtype = DType::float16}),
              ElementsAre(DoubleNear(-1, 0.01), DoubleNear(1, 0.01)));
  for (std::uint64_t seed = 0; seed < 8; ++seed)
    EXPECT_EQ(data::generate_input({"flag", DType::boolean}, {}, seed).get(0), 1);
}

}  // namespace
}  // namespace trtdyno::test
