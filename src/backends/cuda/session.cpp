#include <algorithm>
#include <array>
#include <map>

#include "backends/cuda/context.hpp"
#include "backends/cuda/executable.hpp"
#include "backends/cuda/shared_clock.hpp"
#include "core/bytes.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"

namespace trtdyno::cuda {
namespace {

// While one inference runs, the next waits in the stream, so the events time the GPU's work and
// not the launch. They still never overlap.
constexpr std::size_t kDepth = 2;

// What TensorRT asks of an address. A slice of a larger tensor may lack it, and is then copied.
constexpr std::size_t kAlignment = 256;

void require_dense_on_device(const std::string& name, const Placement& placement) {
  if (placement.on_host || !placement.layout.strides.empty())
    reject("the engine keeps {} on the host or in a format of its own; use NumPy arrays",
           quote(name));
}

struct Input {
  PinnedBuffer host;
  DeviceBuffer device;
  std::size_t bytes_to_copy = 0;
};

/// One inference in flight.
struct PendingRun {
  Event start;
  Event copied_in;
  Event compute_start;
  Event compute_end;
  Event end;
  Nanos submitted{};
  Nanos enqueued{};
};

class CudaSession final : public runtime::Session {
 public:
  CudaSession(Device device, std::unique_ptr<Executable> executable,
              runtime::SessionOptions options)
      : device_(std::move(device)),
        options_(std::move(options)),
        executable_(std::move(executable)) {
    if (options_.copies && options_.overlap_copies) copy_streams_.emplace();
    for (PendingRun& run : pending_) {
      if (options_.sleeps) (options_.copies ? run.end : run.compute_end) = Event(true);
    }
  }
  CudaSession(const CudaSession&) = delete;
  CudaSession& operator=(const CudaSession&) = delete;
  ~CudaSession() override {
    at_end_.enter(&device_);
    for (const Stream* used : {&in_stream(), &stream(), &out_stream()})
      api().stream_synchronize.unchecked(used->get());
  }

  void set_inputs(const TensorMap& tensors) override { set_device_inputs(tensors, {}); }

  void set_device_inputs(const TensorMap& on_host,
                         const runtime::DeviceTensors& on_device) override {
    const CurrentContext current(&device_);
    stream().synchronize();
    submitted_ = collected_ = 0;
    warm_ = graph_ = false;
    shapes_.clear();
    for (const auto& [name, tensor] : on_host) shapes_[name] = tensor.shape();
    for (const auto& [name, tensor] : on_device) shapes_[name] = tensor.shape;
    executable_->set_shapes(shapes_);
    for (const auto& [name, tensor] : on_host) place(name, tensor);
    for (const auto& [name, tensor] : on_device) place(name, tensor);
    executable_->bind_outputs();
    copy_in(stream());
  }

  void carry_over(const std::vector<runtime::Carried>& carried, const TensorMap& fresh) override {
    const CurrentContext current(&device_);
    for (const auto& [name, tensor] : fresh) shapes_.at(name) = tensor.shape();
    std::vector<TensorInfo> taken;
    taken.reserve(carried.size());
    for (const runtime::Carried& one : carried) taken.push_back(take_output(one));
    graph_ = false;
    executable_->set_shapes(shapes_);
    for (const auto& [name, tensor] : fresh) place(name, tensor);
    for (const TensorInfo& info : taken)
      executable_->bind_input(info, inputs_.at(info.name).device.get());
    executable_->bind_outputs();
    copy_in(stream());
  }

  Tensor last_position(const std::string& name) override {
    const CurrentContext current(&device_);
    const auto& [info, placement, address] = executable_->output(name);
    require_dense_on_device(name, placement);
    Tensor last(info.dtype, {info.shape.front(), info.shape.back()});
    const auto rows = static_cast<std::size_t>(info.shape.front());
    const std::size_t size = last.bytes().size() / rows;
    auto* const host = static_cast<std::byte*>(host_outputs_[name].reserve(rows * size));
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t end = (row + 1) * (byte_size(info.dtype, info.shape) / rows);
      api().copy_to_host(host + row * size, static_cast<const std::byte*>(address) + end - size,
                         size, stream().get());
    }
    stream().synchronize();
    copy_bytes({host, rows * size}, last.bytes().data());
    return last;
  }

  void submit() override {
    const CurrentContext current(&device_);
    if (submitted_ == collected_) wake();
    PendingRun& run = pending_.at(submitted_ % kDepth);
    if (options_.flush_l2) flush_l2();
    run.submitted = now();
    if (options_.copies) enqueue_copy_in(run);
    run.compute_start.record(stream());
    executable_->enqueue();
    run.compute_end.record(stream());
    if (options_.copies) enqueue_copy_out(run);
    run.enqueued = now();
    ++submitted_;
  }

  runtime::Timestamps collect() override {
    const CurrentContext current(&device_);
    last_event().synchronize();
    const PendingRun& run = pending_.at(collected_++ % kDepth);
    runtime::Timestamps times{.submitted = run.submitted, .enqueued = run.enqueued};
    times.start = times.compute_start = anchor_->time_of(run.compute_start);
    times.end = times.compute_end = times.compute_start + run.compute_end.since(run.compute_start);
    if (options_.copies) {
      times.start -= run.compute_start.since(run.start);
      times.end += run.end.since(run.compute_end);
    }
    if (copy_streams_) times.queued = run.compute_start.since(run.copied_in);
    if (!std::exchange(warm_, true)) executable_->warmed_up();
    return times;
  }

  bool finished() override {
    const CurrentContext current(&device_);
    return last_event().reached();
  }
  std::size_t depth() const override { return kDepth; }

  TensorMap outputs() override {
    TensorMap tensors;
    read_outputs(tensors);
    return tensors;
  }

  void read_outputs(TensorMap& tensors) override {
    const CurrentContext current(&device_);
    copy_out(stream());
    stream().synchronize();
    TensorMap old = std::exchange(tensors, executable_->debug_tensors());
    for (const auto& [info, placement, address] : executable_->outputs()) {
      const void* const memory = placement.on_host ? address : host_outputs_[info.name].get();
      const auto same = old.find(info.name);
      const bool fits = same != old.end() && same->second.dtype() == info.dtype &&
                        same->second.shape() == info.shape;
      Tensor tensor = fits ? std::move(same->second) : Tensor(info.dtype, info.shape);
      placement.layout.unpack(memory, tensor);
      tensors.insert_or_assign(info.name, std::move(tensor));
    }
  }

  std::uintptr_t cuda_stream() const override {
    return reinterpret_cast<std::uintptr_t>(stream().get());
  }

  runtime::DeviceTensors device_outputs() override {
    const CurrentContext current(&device_);
    runtime::DeviceTensors tensors;
    for (const auto& [info, placement, address] : executable_->outputs()) {
      require_dense_on_device(info.name, placement);
      const std::size_t size = byte_size(info.dtype, info.shape);
      const auto buffer = std::make_shared<DeviceBuffer>();
      api().copy_on_device(buffer->reserve(size), address, size, stream().get());
      const auto release = [buffer, device = device_](void*) {
        ContextAtEnd at_end;
        at_end.enter(&device);
        *buffer = {};
      };
      tensors[info.name] = {info.dtype, info.shape, device_.index, {buffer->get(), release}};
    }
    stream().synchronize();
    return tensors;
  }

  bool uses_cuda_graph() const override { return graph_; }
  std::vector<runtime::LayerSamples> layer_times() override {
    const CurrentContext current(&device_);
    return executable_->layer_times();
  }

 private:
  const Stream& stream() const { return executable_->stream(); }
  const Stream& in_stream() const { return copy_streams_ ? copy_streams_->first : stream(); }
  const Stream& out_stream() const { return copy_streams_ ? copy_streams_->second : stream(); }

  /// Of the oldest inference in flight.
  const Event& last_event() const {
    const PendingRun& run = pending_.at(collected_ % kDepth);
    return options_.copies ? run.end : run.compute_end;
  }

  /// An overlapped copy rewrites the buffer that the inference before is reading, with the bytes
  /// that it already holds. That costs what a second buffer would.
  void enqueue_copy_in(const PendingRun& run) {
    run.start.record(in_stream());
    copy_in(in_stream());
    if (!copy_streams_) return;
    run.copied_in.record(in_stream());
    run.copied_in.hold(stream());
  }

  void enqueue_copy_out(const PendingRun& run) {
    if (copy_streams_) run.compute_end.hold(out_stream());
    copy_out(out_stream());
    run.end.record(out_stream());
  }

  /// Twice the cache's size, since it does not always replace its oldest line.
  void flush_l2() {
    const std::size_t size = 2 * device_.l2_bytes;
    api().fill(flush_buffer_.reserve(size), 0, size, stream().get());
  }

  void place(const std::string& name, const Tensor& tensor) {
    const Placement placement = executable_->placement(name);
    const std::size_t size = placement.layout.byte_size(tensor.dtype(), tensor.shape());
    Input& input = inputs_[name];
    void* const address = placement.on_host ? input.host.reserve(size) : input.device.reserve(size);
    placement.layout.pack(tensor, input.host.reserve(size));
    input.bytes_to_copy = placement.on_host ? 0 : size;
    executable_->bind_input({name, tensor.dtype(), tensor.shape()}, address);
  }

  void place(const std::string& name, const runtime::DeviceTensor& tensor) {
    require_dense_on_device(name, executable_->placement(name));
    if (tensor.device != device_.index)
      reject("the input {} is on GPU {}, and the engine on GPU {}; move it, or give --device",
             quote(name), tensor.device, device_.index);
    Input& input = inputs_[name];
    input.bytes_to_copy = 0;
    void* address = tensor.memory.get();
    if (address == nullptr || reinterpret_cast<std::uintptr_t>(address) % kAlignment != 0) {
      const std::size_t size = byte_size(tensor.dtype, tensor.shape);
      address = input.device.reserve(size);
      api().copy_on_device(address, tensor.memory.get(), size, stream().get());
    }
    executable_->bind_input({name, tensor.dtype, tensor.shape}, address);
  }

  /// The input's old buffer, which is then free, takes the next output. Both come to have the full
  /// size.
  TensorInfo take_output(const runtime::Carried& carried) {
    const Output& output = executable_->output(carried.output);
    require_dense_on_device(carried.output, output.placement);
    Input& input = inputs_.at(carried.input);
    input.bytes_to_copy = 0;
    TensorInfo info{carried.input, output.info.dtype, output.info.shape};
    shapes_.at(info.name) = info.shape;
    void* const address = input.device.reserve(carried.most_bytes);
    if (!executable_->swap_output(carried.output, input.device))
      api().copy_on_device(address, output.address, byte_size(info.dtype, info.shape),
                           stream().get());
    return info;
  }

  /// What is due when nothing is in flight.
  void wake() {
    anchor_ = ClockAnchor::recent(device_);
    if (submitted_ == 0 && options_.cuda_graph.value_or(true)) capture();
  }

  void capture() {
    // A runtime's first inference allocates and compiles, which no capture may do.
    executable_->enqueue();
    stream().synchronize();
    const std::optional<std::string> obstacle = executable_->capture_graph();
    graph_ = !obstacle;
    if (!obstacle) return;
    if (options_.cuda_graph) reject("--cuda-graph: {}; leave the option out", *obstacle);
    options_.reporter.note("no-cuda-graph", "running without a CUDA graph: {cause}",
                           fmt::arg("cause", *obstacle));
  }

  void copy_in(const Stream& on) {
    for (const auto& [name, input] : inputs_) {
      if (input.bytes_to_copy == 0) continue;
      api().copy_to_device(input.device.get(), input.host.get(), input.bytes_to_copy, on.get());
    }
  }

  void copy_out(const Stream& on) {
    for (const auto& [info, placement, address] : executable_->outputs()) {
      const std::size_t size = placement.layout.byte_size(info.dtype, info.shape);
      if (placement.on_host || size == 0) continue;
      api().copy_to_host(host_outputs_[info.name].reserve(size), address, size, on.get());
    }
  }

  ContextAtEnd at_end_;
  Device device_;
  runtime::SessionOptions options_;
  std::map<std::string, Shape> shapes_;
  std::map<std::string, Input> inputs_;
  std::map<std::string, PinnedBuffer> host_outputs_;
  std::unique_ptr<Executable> executable_;
  std::optional<std::pair<Stream, Stream>> copy_streams_;
  DeviceBuffer flush_buffer_;
  std::array<PendingRun, kDepth> pending_;
  std::shared_ptr<const ClockAnchor> anchor_;
  std::size_t submitted_ = 0;
  std::size_t collected_ = 0;
  bool warm_ = false;
  bool graph_ = false;
};

}  // namespace

std::unique_ptr<runtime::Session> open_session(const Device& device,
                                               std::unique_ptr<Executable> executable,
                                               const runtime::SessionOptions& options) {
  const CurrentContext current(&device);
  return std::make_unique<CudaSession>(device, std::move(executable), options);
}

}  // namespace trtdyno::cuda
