
#include "backends/onnxruntime/engines.hpp"
#include "core/dtype.hpp"
#include "core/parallel.hpp"
#include "core/scratch_folder.hpp"

namespace trtdyno::ort {
namespace {

constexpr std::size_t kBytesForOneThread = std::size_t{8} << 20U;

class CpuSession final : public runtime::Session {
 public:
  CpuSession(std::shared_ptr<const Source> source, std::shared_ptr<OrtSession> shared,
             const runtime::SessionOptions& options)
      : source_(std::move(source)),
        ort_(source_->library()),
        subscription_(ort_.log().subscribe(options.reporter)),
        session_(std::move(shared)) {
    for (const Port& output : source_->model().signature.outputs)
      output_names_.push_back(output.name.c_str());
    if (!options.profile_layers) return;
    const auto profiled = source_->session_options();
    ort_.check(
        ort_->EnableProfiling(profiled.get(), (scratch_.emplace().path() / "profile").c_str()));
    session_ = source_->create_session(profiled.get());
  }

  void set_inputs(const TensorMap& tensors) override {
    inputs_.clear();
    input_names_.clear();
    input_values_.clear();
    // One by one, which reuses their memory.
    for (const auto& [name, tensor] : tensors) tensors_.insert_or_assign(name, tensor);
    for (auto& [name, tensor] : tensors_) {
      inputs_.push_back(
          ort_.wrap({name, tensor.dtype(), tensor.shape()}, tensor.bytes().data(), memory_.get()));
      input_names_.push_back(name.c_str());
      input_values_.push_back(inputs_.back().get());
    }
  }

  void carry_over(const std::vector<runtime::Carried>& carried, const TensorMap& fresh) override {
    tensors_.clear();
    set_inputs(fresh);
    for (const runtime::Carried& one : carried) {
      inputs_.push_back(std::move(output_named(one.output)));
      input_names_.push_back(
          find_named(source_->model().signature.inputs, one.input)->name.c_str());
      input_values_.push_back(inputs_.back().get());
    }
  }

  Tensor last_position(const std::string& output) override {
    OrtValue* const value = output_named(output).get();
    const auto [name, dtype, shape] = ort_.describe(output, value);
    const ByteView all(static_cast<const std::byte*>(ort_.address_of(value)),
                       byte_size(dtype, shape));
    Tensor last(dtype, {shape.front(), shape.back()});
    const auto rows = static_cast<std::size_t>(shape.front());
    const std::size_t size = last.bytes().size() / rows;
    for (std::size_t row = 0; row < rows; ++row)
      copy_bytes(all.first((row + 1) * (all.size() / rows)).last(size), &last.bytes()[row * size]);
    return last;
  }

  void submit() override {
    outputs_.clear();
    std::vector<OrtValue*> values(output_names_.size());
    const Nanos start = now();
    OrtStatus* const status =
        ort_->Run(session_.get(), run_options_.get(), input_names_.data(), input_values_.data(),
                  input_values_.size(), output_names_.data(), values.size(), values.data());
    const Nanos end = now();
    for (OrtValue* value : values) outputs_.emplace_back(value, ort_->ReleaseValue);
    ort_.check(status, "cannot run the model on these inputs; check their shapes and values");
    last_ = {start, end, start, start, end, end};
  }

  runtime::Timestamps collect() override { return last_; }

  TensorMap outputs() override {
    TensorMap tensors;
    read_outputs(tensors);
    return tensors;
  }

  /// Any tensor of the same form serves, whatever its name. Calibration reads every value of a
  /// model, and new memory for each is slow.
  void read_outputs(TensorMap& tensors) override {
    std::multimap<std::tuple<DType, Shape, std::size_t>, Tensor> spare;
    for (auto& [name, tensor] : std::exchange(tensors, {})) {
      std::tuple form(tensor.dtype(), tensor.shape(), tensor.bytes().size());
      spare.emplace(std::move(form), std::move(tensor));
    }
    std::vector<std::pair<ByteView, std::byte*>> copies;
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < outputs_.size(); ++index) {
      const auto [name, dtype, shape] = ort_.describe(output_names_[index], outputs_[index].get());
      const ByteView data(static_cast<const std::byte*>(ort_.address_of(outputs_[index].get())),
                          byte_size(dtype, shape));
      if (auto same = spare.extract({dtype, shape, data.size()})) {
        Tensor& kept = tensors.emplace(name, std::move(same.mapped())).first->second;
        copies.emplace_back(data, kept.bytes().data());
        bytes += data.size();
      } else {
        tensors.emplace(name, Tensor(dtype, shape, data));
      }
    }
    const int threads = bytes > kBytesForOneThread ? usable_cores() : 1;
    in_parallel(copies.size(), static_cast<std::size_t>(threads),
                [&](std::size_t at) { copy_bytes(copies[at].first, copies[at].second); });
  }

  std::vector<runtime::LayerSamples> layer_times() override {
    OrtAllocator* allocator = nullptr;
    ort_.check(ort_->GetAllocatorWithDefaultOptions(&allocator));
    char* name = nullptr;
    ort_.check(ort_->SessionEndProfiling(session_.get(), allocator, &name));
    const fs::path file = name;
    allocator->Free(allocator, name);
    return read_profile(map_file(file).text(), source_->model().node_names);
  }

 private:
  Handle<OrtValue>& output_named(std::string_view name) {
    return outputs_.at(static_cast<std::size_t>(
        std::ranges::find(output_names_, name,
                          [](const char* own) { return std::string_view(own); }) -
        output_names_.begin()));
  }

  std::shared_ptr<const Source> source_;
  Library& ort_;
  runtime::BackendLog::Subscription subscription_;
  std::optional<ScratchFolder> scratch_;
  std::shared_ptr<OrtSession> session_;
  Handle<OrtRunOptions> run_options_ = source_->run_options();
  Handle<OrtMemoryInfo> memory_ = ort_.make(ort_->ReleaseMemoryInfo, ort_->CreateCpuMemoryInfo,
                                            OrtArenaAllocator, OrtMemTypeDefault);
  TensorMap tensors_;
  std::vector<Handle<OrtValue>> inputs_;
  std::vector<Handle<OrtValue>> outputs_;
  std::vector<const char*> input_names_;
  std::vector<const OrtValue*> input_values_;
  std::vector<const char*> output_names_;
  runtime::Timestamps last_;
};

class CpuEngine final : public runtime::Engine {
 public:
  explicit CpuEngine(Source source)
      : source_(std::make_shared<const Source>(std::move(source))),
        session_(source_->create_session(source_->session_options().get())) {}

  const Signature& signature() const override { return source_->model().signature; }

  std::unique_ptr<runtime::Session> open(const runtime::SessionOptions& options) const override {
    return std::make_unique<CpuSession>(source_, session_, options);
  }

 private:
  std::shared_ptr<const Source> source_;
  std::shared_ptr<OrtSession> session_;
};

}  // namespace

std::shared_ptr<const runtime::Engine> load_on_cpu(Source source) {
  return std::make_shared<CpuEngine>(std::move(source));
}

}  // namespace trtdyno::ort
