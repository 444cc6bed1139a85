// What can be seen of a build with no GPU.
#include <sstream>

#include "conformance/suite.hpp"
#include "prepare/build_plan.hpp"

namespace trtdyno::test {
namespace {

class Caching : public Building {
 protected:
  std::string outcome(const Model& model) const {
    return prepare::build_only(model, options, Reporter(options.observer)).cache;
  }
};

TEST_F(Building, APlanIsSavedPlainWithAManifest) {
  const Model plan = build_plan(conv_net());
  plan.save(path("net.engine"));
  EXPECT_EQ(read_file(path("net.engine")).text(), as_text(plan.bytes()));

  const Model saved = Model::from_file(path("net.engine"));
  const runtime::Manifest& manifest = present(runtime::data_of(saved).manifest);
  EXPECT_EQ(manifest.source.hash, runtime::data_of(make_model(conv_net())).identity().hash);
  EXPECT_EQ(manifest.backend.version, backend.version);
  EXPECT_EQ(manifest.options.at("profile"), "x:1x3x16x16");
}

TEST_F(Building, APlanGoesThroughStreamsWithOrWithoutUltralyticsPrefix) {
  const Model plan = build_plan(conv_net());
  for (const char* metadata : {"", R"({"task":"detect"})"}) {
    std::stringstream stream;
    plan.write(stream, {metadata});
    const Model read = Model::from_stream(stream);
    EXPECT_EQ(as_text(read.bytes()), as_text(plan.bytes()));
    EXPECT_EQ(runtime::data_of(read).ultralytics_metadata, metadata);
  }
}

TEST_F(Building, AFailedParseListsEveryOperatorThatIsMissing) {
  const ModelText text{R"((float[2,2] x, bool flag) => (float y) {
                            a = test.First(x)
                            y = If <then_branch = yes () => (float d) { d = Det(a) },
                                    else_branch = no () => (float e) { e = test.Second(a) }> (flag)
                          })"};
  EXPECT_THAT(error_of([&] { build_plan(text); }),
              AllOf(HasSubstr("Det \"d\""), HasSubstr("test.First"), HasSubstr("test.Second")));
  options.recipe.rewrite = "none";
  const Names lines = split(error_of([&] { build_plan(text); }), "\n");
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr("Standard operators"),
                                    HasSubstr("Det (1 node in a subgraph)"))));
  EXPECT_THAT(lines, Contains(AllOf(HasSubstr("need a plugin"), HasSubstr("test.First"),
                                    HasSubstr("test.Second"))));
}

TEST_F(Building, AMissingPluginFailsBeforeAnyBuilding) {
  bool parsed = false;
  options.observer.on_progress = [&](const Progress& progress) {
    parsed |= progress.stage == "parsing";
  };
  options.backend.plugins = {path("absent.so")};
  expect_refusal("absent.so");
  EXPECT_FALSE(parsed);
}

TEST_F(Building, TheNetworkIsShownAndExportedWithItsEdits) {
  Network network = Network::parse(make_model(conv_net()), options);
  network.edit({.mark_outputs = {"r1"}, .exclude_outputs = {"y"}});
  EXPECT_THAT(network.to_text(), AllOf(HasSubstr("c1_node (CONVOLUTION)"), HasSubstr("output r1\n"),
                                       Not(HasSubstr("output y\n"))));

  network.export_graph(path("network.onnx"));
  const Model exported = Model::from_file(path("network.onnx"));
  EXPECT_EQ(
      present(runtime::data_of(exported).onnx).operators.at({"tensorrt", "CONVOLUTION"}).count, 2U);
  EXPECT_TRUE(network.build().is_engine());
}

TEST_F(Building, AnUnknownNameListsNearMatches) {
  options.recipe.edits.mark_outputs = {"poled"};
  expect_refusal("\"pooled\"");
}

TEST_F(Building, AShapeTensorIsAskedFor) {
  const ModelText text{"(float[1,1] x, int64[2] size) => (float[a,b] y) { y = Expand(x, size) }"};
  EXPECT_THAT(error_of([&] { build_plan(text); }),
              AllOf(HasSubstr("\"size\""), HasSubstr("--value")));
}

TEST_F(Building, CancellingStopsTheBuildAndCachesNothing) {
  use_own_cache();
  bool building = false;
  options.observer.on_progress = [&](const Progress& progress) {
    building |= progress.stage == "building";
  };
  options.observer.cancelled = [&] { return building; };
  EXPECT_THROW(build_plan(tiny_net()), Cancelled);
  EXPECT_THAT(list_folder(path("cache/trtdyno/engines")), IsEmpty());
}

TEST_F(Building, ItReportsProgressAndItsLog) {
  use_own_cache();
  Names phases;
  options.observer.on_progress = [&](const Progress& progress) {
    if (!progress.detail.empty()) phases.push_back(progress.detail);
  };
  build_plan(tiny_net());
  EXPECT_EQ(!phases.empty(), trt().offer.progress);
  EXPECT_THAT(heard.log, HasSubstr("sum_node"));
}

TEST_F(Building, Int8WithoutRangesIsRefused) {
  options.recipe.precision = "int8";
  expect_refusal("--timing-only");
}

TEST_F(Building, ADlaThatIsNotThereIsRefused) {
  options.backend.dla_core = 7;
  expect_refusal("--dla-core");
}

TEST_F(Caching, AnEngineIsFoundByContentAndRecipe) {
  use_own_cache();
  EXPECT_EQ(outcome(make_model(tiny_net())), "miss");
  EXPECT_EQ(outcome(Model::from_file(write("copy.onnx", serialize(tiny_net())))), "hit");
  options.inputs.batch = 2;
  EXPECT_EQ(outcome(make_model(tiny_net())), "miss");
  options.recipe.edits.mark_outputs = {"sum"};
  EXPECT_EQ(outcome(make_model(tiny_net())), "miss");
  EXPECT_EQ(outcome(make_model(tiny_net())), "hit");
  options.cache.fresh = true;
  EXPECT_EQ(outcome(make_model(tiny_net())), "bypassed");
}

TEST_F(Caching, ChangedExternalWeightsAreAnotherModel) {
  use_own_cache();
  ModelText text = tiny_net();
  for (const double weight : {1, 2}) {
    text.weights.at("w").set(0, weight);
    save_with_external_weights(text, path("model.onnx"));
    EXPECT_EQ(outcome(Model::from_file(path("model.onnx"))), "miss");
    EXPECT_EQ(outcome(Model::from_file(path("model.onnx"))), "hit");
  }
}

}  // namespace
}  // namespace trtdyno::test
