#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "long_call.hpp"
#include "option.hpp"
#include "settings.hpp"

// What the package's Python API is made of. python/trtdyno/_native.pyi describes it.
namespace trtdyno::python {

namespace nb = nanobind;

void define_model(nb::module_& module);
void define_settings(nb::module_& module);
void define_operations(nb::module_& module);
void define_inferencer(nb::module_& module);
void define_commands(nb::module_& module);

// These need the GIL.

/// Keywords as a command's options. `also` are those that it takes besides a model's own.
std::vector<cli::Argument> read_arguments(const std::string& command, const nb::dict& given,
                                          const Names& also);

/// From (type's name, shape, buffer).
Tensor to_tensor(nb::handle parts);
TensorMap to_tensors(const nb::dict& tensors);
/// The same the other way. A type that NumPy lacks is widened.
nb::dict from_tensors(const TensorMap& tensors);
fs::path to_path(nb::handle path);
/// Bytes that are not UTF-8 become U+FFFD.
nb::str to_text(std::string_view text);

/// Logs to Python's logger "trtdyno", and is cancelled by Ctrl-C and by Python's exit.
Observer python_observer();

}  // namespace trtdyno::python
