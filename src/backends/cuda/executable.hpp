#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/device.hpp"
#include "backends/cuda/layout.hpp"
#include "backends/cuda/resources.hpp"
#include "runtime/session.hpp"

namespace trtdyno::cuda {

struct Placement {
  bool on_host = false;
  Layout layout;
};

struct Output {
  TensorInfo info;
  Placement placement;
  const void* address = nullptr;
};

/// The part of a GPU session that differs between runtimes. It owns the stream and the outputs'
/// memory; the session owns the inputs' memory, the copies and the timing.
///
/// For each new set of inputs: set_shapes(), then placement() and bind_input() for each input, then
/// bind_outputs(), then any number of enqueue() calls.
class Executable {
 public:
  virtual ~Executable() = default;

  virtual const Stream& stream() const = 0;

  /// Drops the graph, if there is one.
  virtual void set_shapes(const std::map<std::string, Shape>& shapes) = 0;
  virtual Placement placement(const std::string& input) = 0;
  virtual void bind_input(const TensorInfo& input, void* address) = 0;
  virtual void bind_outputs() = 0;

  virtual void enqueue() = 0;
  /// Where the last enqueue() puts its results.
  virtual std::vector<Output> outputs() = 0;
  virtual const Output& output(const std::string& name) = 0;

  /// Exchanges an output's memory for `buffer`, before bind_outputs(). False if it is not its own.
  virtual bool swap_output(const std::string& /*output*/, DeviceBuffer& /*buffer*/) {
    return false;
  }

  /// Makes enqueue() replay a CUDA graph, or returns why it cannot. One inference has run.
  virtual std::optional<std::string> capture_graph() = 0;

  /// Told when the first inference on a set of inputs has ended.
  virtual void warmed_up() {}
  virtual TensorMap debug_tensors() { return {}; }
  virtual std::vector<runtime::LayerSamples> layer_times() { return {}; }
};

/// A session that times `executable` with CUDA events, and copies through pinned memory.
std::unique_ptr<runtime::Session> open_session(const Device& device,
                                               std::unique_ptr<Executable> executable,
                                               const runtime::SessionOptions& options);

}  // namespace trtdyno::cuda
