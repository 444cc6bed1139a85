// Stands in for the NVIDIA driver: one 64 MiB "GPU" that is host memory and does all work at once.
// It counts allocations for tests to read, and it cannot run kernels.

#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

using Work = std::vector<std::function<void()>>;

// NOLINTBEGIN(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter, performance-no-int-to-ptr)
struct CUstream_st {
  bool capturing = false;
  bool spoilt = false;
  Work recorded;
};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};
struct CUgraph_st {
  Work work;
};
struct CUgraphExec_st {
  Work work;
};

namespace {

constexpr std::size_t kMemory = std::size_t{64} << 20U;
int allocations = 0;
int live_allocations = 0;

thread_local CUcontext current = nullptr;

/// The real driver would fail, or use another GPU.
void require_own_context() {
  if (current != reinterpret_cast<CUcontext>(&allocations)) std::abort();
}

CUresult allocate(void** address, std::size_t size) {
  require_own_context();
  if (size > kMemory) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = std::malloc(size);
  ++allocations;
  ++live_allocations;
  return CUDA_SUCCESS;
}

CUresult release(void* address) {
  require_own_context();
  std::free(address);
  --live_allocations;
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
  require_own_context();
  stream->capturing ? stream->recorded.push_back(work) : work();
  return CUDA_SUCCESS;
}

template <class Object>
CUresult give(Object* out, Object value) {
  *out = value;
  return CUDA_SUCCESS;
}

template <class Object>
CUresult destroy(Object* object) {
  require_own_context();
  delete object;
  return CUDA_SUCCESS;
}

}  // namespace

extern "C" {

int standInAllocations() { return allocations; }
int standInLiveAllocations() { return live_allocations; }

CUresult cuInit(unsigned) {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '\0' ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) { return give(version, 11040); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceGetName(char* name, int, CUdevice) {
  return give(std::ranges::copy(std::string_view("Stand-in GPU"), name).out, '\0');
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice) { return give(uuid, CUuuid{{0x12, 0x34}}); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  const bool lacks =
      which == CU_DEVICE_ATTRIBUTE_INTEGRATED && std::getenv("STAND_IN_INTEGRATED") == nullptr;
  return give(value, lacks ? 0 : 8);
}
CUresult cuDeviceTotalMem(std::size_t* size, CUdevice) { return give(size, kMemory); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return give(context, reinterpret_cast<CUcontext>(&allocations));
}
CUresult cuCtxGetCurrent(CUcontext* context) { return give(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return give(&current, context); }

CUresult cuStreamCreate(CUstream* stream, unsigned) { return give(stream, new CUstream_st); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuStreamSynchronize(CUstream stream) {
  stream->spoilt = stream->capturing;
  return stream->capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuEventRecord(CUevent event, CUstream) {
  require_own_context();
  return give(&event->time, std::chrono::steady_clock::now());
}
CUresult cuEventQuery(CUevent) { return CUDA_SUCCESS; }
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) { return CUDA_SUCCESS; }
CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, std::size_t size,
                         CUstream stream) {
  return enqueue(stream, [=] { std::memset(reinterpret_cast<void*>(target), value, size); });
}
CUresult cuEventSynchronize(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) {
  return give(ms, std::chrono::duration<float, std::milli>(end->time - start->time).count());
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t size) {
  return allocate(reinterpret_cast<void**>(address), size);
}
CUresult cuMemFree(CUdeviceptr address) { return release(reinterpret_cast<void*>(address)); }
CUresult cuMemAllocHost(void** address, std::size_t size) { return allocate(address, size); }
CUresult cuMemFreeHost(void* address) { return release(address); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, std::size_t size,
                           CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(reinterpret_cast<void*>(target), source, size); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, std::size_t size,
                           CUstream stream) {
  return cuMemcpyHtoDAsync(target, reinterpret_cast<void*>(source), size, stream);
}
CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, std::size_t size, CUstream stream) {
  return enqueue(stream, [=] { std::memcpy(target, reinterpret_cast<void*>(source), size); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return give(stream, {.capturing = true});
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  const CUstream_st ended = std::exchange(*stream, {});
  if (!ended.capturing || ended.spoilt) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  return give(graph, new CUgraph_st{ended.recorded});
}
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long) {
  return give(exec, new CUgraphExec_st{graph->work});
}
CUresult cuGraphExecDestroy(CUgraphExec exec) { return destroy(exec); }
CUresult cuGraphLaunch(CUgraphExec exec, CUstream) {
  for (const auto& work : exec->work) work();
  return CUDA_SUCCESS;
}
}
// NOLINTEND(misc-use-internal-linkage, readability-inconsistent-declaration-parameter-name,
// readability-named-parameter, performance-no-int-to-ptr)
