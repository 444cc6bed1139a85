#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "core/text.hpp"

namespace trtdyno::python {

/// Defines `module.main(arguments, python_path, open_driver)`, which registers the Python driver
/// and then runs `program` without the GIL.
void define_main(nanobind::module_& module, const std::function<int(const Names&)>& program);

}  // namespace trtdyno::python
