#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "core/text.hpp"

namespace trtdyno::python {

/// Defines `module.set_up`, which registers the Python driver, and `module.main`, which runs
/// `program` without the GIL.
void define_main(nanobind::module_& module, const std::function<int(const Names&)>& program);

}  // namespace trtdyno::python
