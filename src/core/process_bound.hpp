#pragma once

#include <unistd.h>

#include <memory>
#include <tuple>

namespace trtdyno {

/// Owns an object that only the process which made it may destroy. A forked child has none of the
/// threads that the destructor would wait for, and shares the workers that it would stop.
template <class Object>
class ProcessBound {
 public:
  explicit ProcessBound(std::unique_ptr<Object> object) : object_(std::move(object)) {}
  ProcessBound(const ProcessBound&) = delete;
  ProcessBound& operator=(const ProcessBound&) = delete;
  ~ProcessBound() { reset(nullptr); }

  /// Whether this is a forked child's copy.
  bool inherited() const { return owner_ != ::getpid(); }

  void reset(std::unique_ptr<Object> object) {
    if (inherited()) std::ignore = object_.release();
    object_ = std::move(object);
    owner_ = ::getpid();
  }

  Object& operator*() const { return *object_; }
  Object* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<Object> object_;
  pid_t owner_ = ::getpid();
};

}  // namespace trtdyno
