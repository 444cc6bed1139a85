// The session's own logic, on the stand-in driver. The conformance suite runs it on real GPUs.

#include "backends/cuda/context.hpp"
#include "backends/cuda/executable.hpp"
#include "core/dtype.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

/// Copies its input "x" to its output "y".
class Echo final : public cuda::Executable {
 public:
  Echo(bool synchronises, int& plain_runs) : synchronises_(synchronises), plain_runs_(plain_runs) {}

  const cuda::Stream& stream() const override { return stream_; }
  void set_shapes(const std::map<std::string, Shape>& /*shapes*/) override { graph_.reset(); }
  cuda::Placement placement(const std::string& /*input*/) override { return {}; }
  void bind_input(const TensorInfo& input, void* address) override {
    info_ = {"y", input.dtype, input.shape};
    input_ = address;
  }
  void bind_outputs() override { output_.reserve(byte_size(info_.dtype, info_.shape)); }
  void enqueue() override { graph_ ? graph_->launch(stream_) : static_cast<void>(run()); }
  std::vector<cuda::Output> outputs() override { return {output("y")}; }
  const cuda::Output& output(const std::string& /*name*/) override {
    return result_ = {info_, {}, output_.get()};
  }
  std::optional<std::string> capture_graph() override {
    graph_ = cuda::Graph::capture(stream_, [&] { return run(); });
    return graph_ ? std::nullopt : std::optional("it synchronises");
  }

 private:
  bool run() {
    ++plain_runs_;
    cuda::api().copy_to_device(output_.get(), input_, byte_size(info_.dtype, info_.shape),
                               stream_.get());
    return !synchronises_ ||
           cuda::api().stream_synchronize.unchecked(stream_.get()) == CUDA_SUCCESS;
  }

  bool synchronises_;
  int& plain_runs_;
  cuda::Stream stream_;
  TensorInfo info_;
  cuda::Output result_;
  void* input_ = nullptr;
  cuda::DeviceBuffer output_;
  std::optional<cuda::Graph> graph_;
};

class CudaSession : public InScratchFolder {
 protected:
  void SetUp() override {
    if (!contains(environment("TRTDYNO_CUDA"), "stand_in"))
      GTEST_SKIP() << "TRTDYNO_CUDA must name the stand-in driver, as under ctest";
  }
  std::unique_ptr<runtime::Session> open(const runtime::SessionOptions& options,
                                         bool synchronises = false) {
    const cuda::CurrentContext current(&cuda::find_device({}));
    return cuda::open_session(cuda::find_device({}),
                              std::make_unique<Echo>(synchronises, plain_runs), options);
  }
  static Tensor echo(runtime::Session& session, const Tensor& input) {
    session.set_inputs({{"x", input}});
    session.submit();
    session.collect();
    return session.outputs().at("y");
  }
  static int count(const char* what) { return cuda::api().library.get<int()>(what)(); }

  int plain_runs = 0;
};

TEST_F(CudaSession, LeavesTheCallersContextCurrent) {
  auto* const callers = reinterpret_cast<CUcontext>(&plain_runs);
  for (CUcontext before : {callers, CUcontext{}}) {
    cuda::api().set_context(before);
    const auto is_kept = [&] {
      CUcontext after = nullptr;
      cuda::api().get_context(&after);
      return after == before;
    };
    auto session = open({.cuda_graph = std::nullopt});
    echo(*session, random_tensor({9}));
    runtime::DeviceTensors outputs = session->device_outputs();
    EXPECT_TRUE(is_kept());
    session.reset();
    outputs.clear();
    EXPECT_TRUE(is_kept());
  }
}

TEST_F(CudaSession, CapturesOnceAndThenReplays) {
  const auto session = open({.cuda_graph = std::nullopt});
  EXPECT_EQ(relative_error(echo(*session, random_tensor({9})), random_tensor({9})), 0);
  for (int run = 0; run < 5; ++run) {
    session->submit();
    session->collect();
  }
  EXPECT_TRUE(session->uses_cuda_graph());
  EXPECT_EQ(plain_runs, 2);
}

TEST_F(CudaSession, SaysSoWhenCaptureFailsAndRefusesIfItWasDemanded) {
  Transcript heard;
  const auto session =
      open({.cuda_graph = std::nullopt, .reporter = Reporter(heard.observer())}, true);
  EXPECT_EQ(relative_error(echo(*session, random_tensor({9})), random_tensor({9})), 0);
  EXPECT_FALSE(session->uses_cuda_graph());
  EXPECT_THAT(heard.notes, ElementsAre("running without a CUDA graph: it synchronises"));
  EXPECT_THAT(error_of([&] { echo(*open({.cuda_graph = true}, true), random_tensor({9})); }),
              HasSubstr("--cuda-graph: it synchronises"));
}

TEST_F(CudaSession, ReusesBuffersAndFreesThem) {
  const int live = count("standInLiveAllocations");
  auto session = open({});
  echo(*session, random_tensor({100}));
  const int allocations = count("standInAllocations");
  EXPECT_EQ(relative_error(echo(*session, random_tensor({7}, 1)), random_tensor({7}, 1)), 0);
  EXPECT_EQ(echo(*session, Tensor(DType::float32, {0})).size(), 0U);
  EXPECT_EQ(count("standInAllocations"), allocations);
  session.reset();
  EXPECT_EQ(count("standInLiveAllocations"), live);
}

TEST_F(CudaSession, TooLittleMemoryIsAClearError) {
  EXPECT_THAT(error_of<BackendError>([&] { echo(*open({}), Tensor(DType::uint8, {65 << 20})); }),
              HasSubstr("use a smaller batch"));
}

TEST_F(CudaSession, FindsEvidenceOfAGpuWithoutADriver) {
  write("sys/bus/pci/devices/0/vendor", "0x10de\n");
  write("sys/bus/pci/devices/0/class", "0x060400\n");
  EXPECT_FALSE(cuda::evidence_of_gpu(path("")));
  write("sys/bus/pci/devices/0/class", "0x030200\n");
  EXPECT_TRUE(cuda::evidence_of_gpu(path("")));
  write("jetson/etc/nv_tegra_release", "# R36");
  EXPECT_TRUE(cuda::evidence_of_gpu(path("jetson")));
}

TEST(Layout, PadsChannelsIntoVectors) {
  const Tensor tensor = tensor_of(DType::uint8, {1, 3, 1, 2}, {1, 2, 3, 4, 5, 6});
  const cuda::Layout pairs{{4, 2, 2, 1}, 1, 2};
  const cuda::Layout channels_last{{6, 1, 6, 3}};
  std::vector<std::uint8_t> memory(pairs.byte_size(DType::uint8, tensor.shape()), 9);
  pairs.pack(tensor, memory.data());
  EXPECT_THAT(memory, ElementsAre(1, 3, 2, 4, 5, 0, 6, 0));
  Tensor back(DType::uint8, tensor.shape());
  pairs.unpack(memory.data(), back);
  EXPECT_EQ(values_of(back), values_of(tensor));
  memory.resize(channels_last.byte_size(DType::uint8, tensor.shape()));
  channels_last.pack(tensor, memory.data());
  EXPECT_THAT(memory, ElementsAre(1, 3, 5, 2, 4, 6));
}

}  // namespace
}  // namespace trtdyno::test
