#pragma once

#include <nanobind/nanobind.h>

// Work that runs without the GIL, and what stops it.
namespace trtdyno::python {

namespace nb = nanobind;

void define_exit(nb::module_& module);

/// Marks C++ frames from which the GIL may be given up, as any Python code does now and then.
///
/// A finalising Python ends a thread that asks for the GIL by unwinding its stack, which aborts the
/// process if those frames are on it. So Python's exit cancels such calls and waits for them, and
/// a later one from another thread raises SystemExit. It needs the GIL.
class NativeCall {
 public:
  NativeCall();
  NativeCall(const NativeCall&) = delete;
  NativeCall& operator=(const NativeCall&) = delete;
  ~NativeCall();
};

/// Releases the GIL.
class WithoutGil {
  NativeCall call_;
  nb::gil_scoped_release unlocked_;
};

/// Releases the GIL and, in the main thread, lets Ctrl-C cancel the work. Python then raises
/// KeyboardInterrupt as usual.
class LongCall {
 public:
  LongCall();
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall();

 private:
  NativeCall call_;
  bool watches_;
  nb::gil_scoped_release unlocked_;
};

/// Whether Ctrl-C or Python's exit asks the work to stop.
bool is_cancelled();
/// Sets the exception for work that was cancelled.
void raise_cancelled();

}  // namespace trtdyno::python
