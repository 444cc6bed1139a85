// A plugin library with one operator, Roll, which moves the first float of a tensor to its end.
// It can be loaded either way: by its initialiser, or by the plugin registry.
#include <NvInferVersion.h>

#if NV_TENSORRT_MAJOR == 8
#include "sdk/roll_v2.hpp"
#else
#include "sdk/roll_v3.hpp"
#endif

#define EXPORTED extern "C" __attribute__((visibility("default")))

using namespace roll_plugin;

// NOLINTBEGIN(misc-use-internal-linkage)
EXPORTED bool initLibNvInferPlugins(void* /*logger*/, const char* /*space*/) {
#ifdef TRT_MAJOR_RTX
  const char* const core = "libtensorrt_rtx.so.1";
#else
  const char* const core = NV_TENSORRT_MAJOR == 8    ? "libnvinfer.so.8"
                           : NV_TENSORRT_MAJOR == 10 ? "libnvinfer.so.10"
                                                     : "libnvinfer.so.11";
#endif
  return function_in<IPluginRegistry*()>(core, "getPluginRegistry")()->registerCreator(*kCreator,
                                                                                       "");
}

EXPORTED void setLoggerFinder(void* /*finder*/) {}

EXPORTED const void* getCreators(std::int32_t& count) {
  count = 1;
  return static_cast<const void*>(&kCreator);
}

// The same under its name in release 8.6.
#if NV_TENSORRT_MAJOR == 8
EXPORTED const void* getPluginCreators(std::int32_t& count) { return getCreators(count); }
#endif
// NOLINTEND(misc-use-internal-linkage)
