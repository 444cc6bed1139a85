#pragma once

#include <memory>

namespace trtdyno {

template <auto Destroy>
struct CallToRelease {
  void operator()(auto* handle) const noexcept { (void)Destroy(handle); }
};

/// The one owner of a C library's handle.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<Handle, CallToRelease<Destroy>>;

}  // namespace trtdyno
