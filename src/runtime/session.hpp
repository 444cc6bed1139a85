#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/clock.hpp"
#include "core/reporter.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::runtime {

struct SessionOptions {
  /// Copies the inputs in and the outputs out with every inference.
  bool copies = false;
  /// Unset: where capture works. True: a failed capture is an error.
  std::optional<bool> cuda_graph = false;
  /// Records what layer_times() returns, which slows the inferences.
  bool profile_layers = false;
  /// Adds the engine's debug tensors to outputs().
  bool debug_tensors = false;
  /// Copies run on streams of their own, beside the compute of other inferences.
  bool overlap_copies = false;
  /// Empties the L2 cache before each inference, outside its timestamps.
  bool flush_l2 = false;
  /// collect() sleeps instead of spinning.
  bool sleeps = false;
  Reporter reporter;
  /// Of the L2 cache that may be set aside, the share that TensorRT keeps for activations.
  double persistent_l2_share = 0;
};

/// A dense tensor in a GPU's memory.
struct DeviceTensor {
  DType dtype = DType::float32;
  Shape shape;
  int device = 0;
  std::shared_ptr<void> memory;
};

using DeviceTensors = std::map<std::string, DeviceTensor>;

/// One inference, on the clock of now(). Without copies, `start` and `end` are those of compute.
struct Timestamps {
  Nanos submitted{};  ///< The host began to enqueue it.
  Nanos enqueued{};   ///< The host had enqueued it.
  Nanos start{};
  Nanos compute_start{};
  Nanos compute_end{};
  Nanos end{};
  /// With overlapped copies, how long its inputs lay on the device before `compute_start`.
  Nanos queued{};
};

/// One layer's times in milliseconds, an entry for each inference.
struct LayerSamples {
  std::string name;
  Names onnx_nodes;
  std::vector<double> ms;
  /// Empty where the engine's details have them.
  std::string type;
  std::string precision;
};

/// An output that is the next inference's input, such as a decoder's cache.
struct Carried {
  std::string output;
  std::string input;
  /// The most that it grows to.
  std::size_t most_bytes = 0;
};

/// An engine's buffers, shapes and stream. Its inferences run one after another, in order.
class Session {
 public:
  virtual ~Session() = default;

  /// Takes every input, in the engine's types. Nothing may be in flight.
  virtual void set_inputs(const TensorMap& inputs) = 0;

  /// The same, with some that are used where they lie, and are ready in the order of cuda_stream().
  /// These three reject on a CPU.
  virtual void set_device_inputs(const TensorMap& on_host, const DeviceTensors& on_device);
  virtual std::uintptr_t cuda_stream() const;
  /// Copies of the last inference's results that stay on the GPU. Nothing may be in flight.
  virtual DeviceTensors device_outputs();
  /// In place of set_inputs(), after an inference: its `carried` outputs stay where they are, and
  /// `fresh` has the other inputs.
  virtual void carry_over(const std::vector<Carried>& carried, const TensorMap& fresh);
  /// Of an output of rows, positions and values, each row's last position.
  virtual Tensor last_position(const std::string& output);

  /// Starts an inference. On a GPU it does not wait, except that the first one after set_inputs()
  /// may initialise the engine and capture a graph, and so says nothing of steady speed.
  virtual void submit() = 0;
  /// Waits for the oldest inference in flight.
  virtual Timestamps collect() = 0;
  /// Whether collect() would return at once.
  virtual bool finished() { return true; }
  /// How many inferences may be in flight. Above 1, the host's launch time is hidden.
  virtual std::size_t depth() const { return 1; }

  /// The results of the last inference. Nothing may be in flight.
  virtual TensorMap outputs() = 0;
  /// The same, in the memory of earlier ones where that saves time.
  virtual void read_outputs(TensorMap& tensors) { tensors = outputs(); }
  /// Whether the last inference was the replay of a CUDA graph.
  virtual bool uses_cuda_graph() const { return false; }
  /// In the order of running, over all inferences so far. It ends the profiling.
  virtual std::vector<LayerSamples> layer_times() = 0;
};

}  // namespace trtdyno::runtime
