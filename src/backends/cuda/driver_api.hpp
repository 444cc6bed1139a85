#pragma once

#include <cuda.h>

#include <cstddef>

#include "core/shared_library.hpp"

namespace trtdyno::cuda {

/// Throws BackendError unless `status` is success.
void check(CUresult status, const char* call);

/// A function of the CUDA driver. Calling it throws on failure.
template <class... Arguments>
class Call {
 public:
  Call(const SharedLibrary& library, const char* name)
      : name_(name), function_(library.get<CUresult(Arguments...)>(name)) {}

  void operator()(Arguments... arguments) const { check(function_(arguments...), name_); }
  CUresult unchecked(Arguments... arguments) const noexcept { return function_(arguments...); }

 private:
  const char* name_;
  CUresult (*function_)(Arguments...);
};

/// The driver's functions, by their exact symbols. All exist in CUDA 11.4, JetPack 5's driver.
struct DriverApi {
  SharedLibrary library;

  Call<unsigned> init{library, "cuInit"};
  Call<int*> driver_version{library, "cuDriverGetVersion"};

  Call<int*> device_count{library, "cuDeviceGetCount"};
  Call<CUdevice*, int> device_get{library, "cuDeviceGet"};
  Call<char*, int, CUdevice> device_name{library, "cuDeviceGetName"};
  Call<CUuuid*, CUdevice> device_uuid{library, "cuDeviceGetUuid"};
  Call<int*, CUdevice_attribute, CUdevice> device_attribute{library, "cuDeviceGetAttribute"};
  Call<std::size_t*, CUdevice> device_memory{library, "cuDeviceTotalMem_v2"};
  Call<CUcontext*, CUdevice> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Call<CUcontext*> get_context{library, "cuCtxGetCurrent"};
  Call<CUcontext> set_context{library, "cuCtxSetCurrent"};

  Call<CUstream*, unsigned> stream_create{library, "cuStreamCreate"};
  Call<CUstream> stream_destroy{library, "cuStreamDestroy_v2"};
  Call<CUstream> stream_synchronize{library, "cuStreamSynchronize"};

  Call<CUstream, CUevent, unsigned> stream_wait{library, "cuStreamWaitEvent"};
  Call<CUevent> event_query{library, "cuEventQuery"};
  Call<CUevent*, unsigned> event_create{library, "cuEventCreate"};
  Call<CUevent> event_destroy{library, "cuEventDestroy_v2"};
  Call<CUevent, CUstream> event_record{library, "cuEventRecord"};
  Call<CUevent> event_synchronize{library, "cuEventSynchronize"};
  Call<float*, CUevent, CUevent> event_elapsed{library, "cuEventElapsedTime"};

  // Device addresses are 64-bit integers to the driver and pointers to everyone else. The two are
  // passed alike on every platform that has this driver.
  Call<void**, std::size_t> device_allocate{library, "cuMemAlloc_v2"};
  Call<void*> device_free{library, "cuMemFree_v2"};
  Call<void**, std::size_t> pinned_allocate{library, "cuMemAllocHost_v2"};
  Call<void*> pinned_free{library, "cuMemFreeHost"};
  Call<void*, const void*, std::size_t, CUstream> copy_to_device{library, "cuMemcpyHtoDAsync_v2"};
  Call<void*, const void*, std::size_t, CUstream> copy_to_host{library, "cuMemcpyDtoHAsync_v2"};
  Call<void*, const void*, std::size_t, CUstream> copy_on_device{library, "cuMemcpyDtoDAsync_v2"};

  Call<void*, unsigned char, std::size_t, CUstream> fill{library, "cuMemsetD8Async"};

  Call<CUstream, CUstreamCaptureMode> begin_capture{library, "cuStreamBeginCapture_v2"};
  Call<CUstream, CUgraph*> end_capture{library, "cuStreamEndCapture"};
  Call<CUgraph> graph_destroy{library, "cuGraphDestroy"};
  Call<CUgraphExec*, CUgraph, unsigned long long> graph_instantiate{library,
                                                                    "cuGraphInstantiateWithFlags"};
  Call<CUgraphExec, CUstream> graph_launch{library, "cuGraphLaunch"};
  Call<CUgraphExec> graph_exec_destroy{library, "cuGraphExecDestroy"};
};

/// Opens the driver on first use. Throws BackendError if it cannot.
const DriverApi& api();

}  // namespace trtdyno::cuda
