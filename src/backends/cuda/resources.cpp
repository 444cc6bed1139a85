#include "backends/cuda/resources.hpp"

namespace trtdyno::cuda {
namespace {

using Recording = DriverOwned<CUgraph_st, &DriverApi::graph_destroy>;

Recording end_capture(const Stream& stream) {
  CUgraph graph = nullptr;
  const bool ended = api().end_capture.unchecked(stream.get(), &graph) == CUDA_SUCCESS;
  return Recording(ended ? graph : nullptr);
}

}  // namespace

Stream::Stream() {
  CUstream stream = nullptr;
  api().stream_create(&stream, CU_STREAM_NON_BLOCKING);
  handle_.reset(stream);
}

Event::Event(bool sleeps) {
  CUevent event = nullptr;
  api().event_create(&event, sleeps ? CU_EVENT_BLOCKING_SYNC : CU_EVENT_DEFAULT);
  handle_.reset(event);
}

Nanos Event::since(const Event& earlier) const {
  float ms = 0;
  api().event_elapsed(&ms, earlier.handle_.get(), handle_.get());
  return to_nanos(std::chrono::duration<double, std::milli>(ms));
}

std::optional<Graph> Graph::capture(const Stream& stream, const std::function<bool()>& enqueue) {
  api().begin_capture(stream.get(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  bool enqueued = false;
  try {
    enqueued = enqueue();
  } catch (...) {
    abandon_capture(stream);
    throw;
  }
  const Recording recording = end_capture(stream);
  CUgraphExec handle = nullptr;
  if (!enqueued || !recording ||
      api().graph_instantiate.unchecked(&handle, recording.get(), 0) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  return Graph(handle);
}

void abandon_capture(const Stream& stream) { end_capture(stream); }

}  // namespace trtdyno::cuda
