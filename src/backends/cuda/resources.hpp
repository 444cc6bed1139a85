#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "backends/cuda/driver_api.hpp"
#include "core/clock.hpp"

// Owners of the driver's handles. Each is made in the context that is current.
namespace trtdyno::cuda {

template <auto Destroy>
struct DriverRelease {
  void operator()(
      auto* handle) const noexcept {  // NOLINT(bugprone-exception-escape): api() is open
    (api().*Destroy).unchecked(handle);
  }
};

template <class Handle, auto Destroy>
using DriverOwned = std::unique_ptr<Handle, DriverRelease<Destroy>>;

class Stream {
 public:
  Stream();
  CUstream get() const { return handle_.get(); }
  void synchronize() const { api().stream_synchronize(get()); }

 private:
  DriverOwned<CUstream_st, &DriverApi::stream_destroy> handle_;
};

class Event {
 public:
  /// If it `sleeps`, synchronize() does not spin.
  explicit Event(bool sleeps);
  Event() : Event(false) {}
  void record(const Stream& stream) const { api().event_record(handle_.get(), stream.get()); }
  void synchronize() const { api().event_synchronize(handle_.get()); }
  /// An error counts too, for synchronize() to report.
  bool reached() const {
    return api().event_query.unchecked(handle_.get()) != CUDA_ERROR_NOT_READY;
  }
  /// Makes the stream's later work wait for it.
  void hold(const Stream& stream) const { api().stream_wait(stream.get(), handle_.get(), 0); }
  Nanos since(const Event& earlier) const;

 private:
  DriverOwned<CUevent_st, &DriverApi::event_destroy> handle_;
};

/// Memory that only grows, so that changing shapes reuse it. Growing drops the contents.
template <auto Allocate, auto Free>
class Buffer {
 public:
  /// Never returns null: TensorRT wants an address even for an empty tensor.
  void* reserve(std::size_t size) {
    if (memory_ && size <= capacity_) return get();
    memory_.reset();
    void* address = nullptr;
    (api().*Allocate)(&address, std::max<std::size_t>(size, 1));
    memory_.reset(address);
    capacity_ = size;
    return address;
  }
  void* get() const { return memory_.get(); }

 private:
  DriverOwned<void, Free> memory_;
  std::size_t capacity_ = 0;
};

using DeviceBuffer = Buffer<&DriverApi::device_allocate, &DriverApi::device_free>;
using PinnedBuffer = Buffer<&DriverApi::pinned_allocate, &DriverApi::pinned_free>;

class Graph {
 public:
  /// Records what `enqueue` puts on the stream. Nothing, with the stream usable again, if the work
  /// cannot be captured or `enqueue` returns false.
  static std::optional<Graph> capture(const Stream& stream, const std::function<bool()>& enqueue);
  void launch(const Stream& stream) const { api().graph_launch(handle_.get(), stream.get()); }

 private:
  explicit Graph(CUgraphExec handle) : handle_(handle) {}
  DriverOwned<CUgraphExec_st, &DriverApi::graph_exec_destroy> handle_;
};

/// Ends a capture that someone else left open.
void abandon_capture(const Stream& stream);

}  // namespace trtdyno::cuda
