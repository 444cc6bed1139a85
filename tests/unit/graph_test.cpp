#include "graph/segments.hpp"
#include "runtime/model_data.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

graph::OnnxModel read(const ModelText& text) {
  return graph::read_onnx(Bytes::own(serialize(text)), {}, "the model");
}

InputUse use_of(const ModelText& text) { return read(text).signature.inputs.front().use; }

TEST(Onnx, CountsOperatorsAndWeightsWithoutTheirData) {
  const graph::OnnxModel model = read(conv_net());
  EXPECT_EQ(model.operators.at({"", "Conv"}).count, 2U);
  EXPECT_EQ(model.weights.at(DType::float32).elements, 864U + 9216U + 320U);
  EXPECT_EQ(model.opsets.at(""), 13);
  EXPECT_EQ(format_port_type(model.signature.inputs.at(0)), "float32 [batch]x3x16x16");
}

TEST(Segments, EndOnceTheirExposedValuesAreLarge) {
  graph::Graph graph = *read({R"((float[512,256,256] x) => (float[512,256,256] y) {
      a = Relu(x)  b = Exp(a)  c = Neg(b)  y = Abs(c) })"})
                            .graph;
  graph.infer_types();
  EXPECT_EQ(graph::split_into_segments(graph, {}).size(), 1U);
  EXPECT_EQ(graph::split_into_segments(graph, {"a", "b", "c"}).size(), 2U);
}

TEST(Onnx, WeightsListedAsInputsAreNotInputs) {
  const auto model = read({"(float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }",
                           {{"w", random_tensor({2})}},
                           7,
                           3});
  EXPECT_THAT(names_of(model.signature.inputs), ElementsAre("x"));
}

TEST(Onnx, EveryTruncationIsRefused) {
  const std::string whole =
      serialize({"(float[2] x) => (float[2] y) { y = Add(x, w) }", {{"w", random_tensor({2})}}});
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THROW(graph::read_onnx(Bytes::own(whole.substr(0, size)), {}, "it"), InputError) << size;
  }
}

TEST(InputUse, IndicesAreLimitedByTheSmallestTableTheyReach) {
  const InputUse use =
      use_of({R"((int32[1,8] ids) => (float[1,1,8,4] y) {
                                    wide = Cast <to = 7> (ids)
                                    axes = Constant <value_ints = [0]> ()
                                    moved = Unsqueeze(wide, axes)
                                    a = Gather(big, moved)
                                    b = Gather(small, moved)
                                    y = Add(a, b)
                                  })",
              {{"big", random_tensor({5000, 4})}, {"small", random_tensor({7, 4})}}});
  EXPECT_EQ(use.index_limit, 7);
  EXPECT_FALSE(use.sets_shapes);
}

TEST(InputUse, AComputedTableGetsItsShapeInferred) {
  EXPECT_EQ(use_of({R"((int64[3] ids) => (float[4,3] y) {
                         table = Transpose(w)
                         y = Gather <axis = -1> (table, ids)
                       })",
                    {{"w", random_tensor({3000, 4})}}})
                .index_limit,
            3000);
}

TEST(InputUse, IsFollowedIntoBranchesAndFunctions) {
  EXPECT_EQ(use_of({R"((int64[3] ids, bool c) => (float[3,4] y) {
                         y = If(c) <then_branch = t () => (float[3,4] a) { a = Gather(w, ids) },
                                    else_branch = e () => (float[3,4] b) { b = Gather(w, ids) }>
                       })",
                    {{"w", random_tensor({9, 4})}}})
                .index_limit,
            9);
  EXPECT_TRUE(use_of({R"((float[3] x) => (float[3] y) { y = test.Ln(x) }
                         <domain: "test", opset_import: ["" : 13]> Ln (p) => (q) { q = Log(p) })"})
                  .positive);
}

TEST(InputUse, SizesAreRecognisedThroughArithmetic) {
  EXPECT_TRUE(use_of({R"((int64[2] size, float[1,1] x) => (float[?,?] y) {
                           twice = Add(size, size)
                           y = Expand(x, twice)
                         })"})
                  .sets_shapes);
}

using ExternalWeights = InScratchFolder;

TEST_F(ExternalWeights, AreFoundBesideALinkAndCountInTheHash) {
  fs::create_directory(path("blobs"));
  save_with_external_weights(conv_net(), path("blobs/abc"));
  fs::rename(path("blobs/weights.bin"), path("blobs/def"));
  fs::create_symlink("blobs/abc", path("model.onnx"));
  fs::create_symlink("blobs/def", path("weights.bin"));
  const auto hash = [&] {
    return runtime::data_of(Model::from_file(path("model.onnx"))).identity().hash;
  };
  const std::string before = hash();
  write("blobs/def", std::string(fs::file_size(path("blobs/def")), 'x'));
  EXPECT_NE(hash(), before);
}

TEST_F(ExternalWeights, MustBeThereAndWhole) {
  save_with_external_weights(conv_net(), path("model.onnx"));
  const auto open = [&] { Model::from_file(path("model.onnx")); };
  const Bytes bytes = read_file(path("model.onnx"));
  EXPECT_THAT(error_of([&] { Model::from_bytes({bytes.view().begin(), bytes.view().end()}); }),
              HasSubstr("weights' folder"));
  fs::resize_file(path("weights.bin"), 100);
  EXPECT_THAT(error_of(open), HasSubstr("is truncated: it has 100 bytes of 41600"));
  fs::remove(path("weights.bin"));
  EXPECT_THAT(error_of(open), HasSubstr("put it beside the model"));
}

TEST_F(ExternalWeights, CannotLieOutsideTheModelsFolder) {
  save_with_external_weights(conv_net(), path("model.onnx"));
  write("model.onnx",
        join(split(read_file(path("model.onnx")).text(), "weights.bin"), "../ghts.bin"));
  EXPECT_THAT(error_of([&] { Model::from_file(path("model.onnx")); }),
              HasSubstr("outside its folder"));
}

}  // namespace
}  // namespace trtdyno::test
