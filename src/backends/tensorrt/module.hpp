#pragma once

#include "backends/tensorrt/driver.hpp"
#include "core/shared_library.hpp"

// What a native driver's module exports. The module comes from the same build as its host, so C++
// types may cross; the entry point's name carries trtdyno's version to hold that.
namespace trtdyno::tensorrt {

using CreateDriver = Driver*(const SharedLibrary& library, const Release& release,
                             const LogSink& log);

}  // namespace trtdyno::tensorrt

// NOLINTBEGIN(*-macro-usage, *-macro-to-enum)
#define TRTDYNO_STRINGIFY_EXPANDED(name) #name
#define TRTDYNO_STRINGIFY(name) TRTDYNO_STRINGIFY_EXPANDED(name)
// NOLINTEND(*-macro-usage, *-macro-to-enum)
