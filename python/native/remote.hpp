#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <cstdint>
#include <optional>

#include "core/bytes.hpp"
#include "result/fields.hpp"

// Calling Python from C++ that runs without the GIL.
namespace trtdyno::python {

namespace nb = nanobind;

// These need the GIL.

nb::object to_python(const Json& json);
/// A view, valid as long as `bytes` is.
nb::object to_python(const Bytes& bytes);
inline nb::object to_python(void* address) {
  return nb::int_(reinterpret_cast<std::uintptr_t>(address));
}
inline nb::object to_python(nb::object object) { return object; }
template <class Value>
nb::object to_python(const Value& value) {
  return to_python(FieldWriter().write(value));
}

Json to_json(nb::handle object);
/// Shares an object's buffer, without a copy. Nothing for None.
std::optional<Bytes> to_bytes(const nb::object& object);

[[noreturn]] void fail_with(const nb::python_error& error);

/// Runs `work` with the GIL. A Python exception becomes a BackendError.
template <class Work>
auto with_gil(Work work) {
  const nb::gil_scoped_acquire gil;
  try {
    return work();
  } catch (const nb::python_error& error) {
    fail_with(error);
  }
}

/// A Python object that may be used and dropped without holding the GIL.
class Remote {
 public:
  explicit Remote(nb::object object) : object_(std::move(object)) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote() {
    const nb::gil_scoped_acquire gil;
    object_.reset();
  }

  const nb::object& object() const { return object_; }

  /// Needs the GIL.
  template <class... Arguments>
  nb::object invoke(const char* method, const Arguments&... arguments) const {
    return object_.attr(method)(to_python(arguments)...);
  }

  /// Calls a method whose result is plain data.
  template <class Result, class... Arguments>
  Result call(const char* method, const Arguments&... arguments) const {
    return with_gil(
        [&] { return FieldReader().read<Result>(to_json(invoke(method, arguments...))); });
  }

  template <class... Arguments>
  std::optional<Bytes> call_for_bytes(const char* method, const Arguments&... arguments) const {
    return with_gil([&] { return to_bytes(invoke(method, arguments...)); });
  }

  /// Wraps the result in an `Adaptor`; null for None.
  template <class Adaptor, class... Arguments>
  std::unique_ptr<Adaptor> call_for(const char* method, const Arguments&... arguments) const {
    return with_gil([&] {
      nb::object result = invoke(method, arguments...);
      return result.is_none() ? nullptr : std::make_unique<Adaptor>(std::move(result));
    });
  }

 private:
  nb::object object_;
};

}  // namespace trtdyno::python
