// Python's functions, called from the library's threads. Each must outlive what is made of it.
#pragma once

#include "api.hpp"
#include "trtdyno/options/task.hpp"

namespace trtdyno::python {

/// Both are empty for None.
Metric metric_of(nb::handle function);
Decoder decoder_of(nb::handle function);

/// Lets the library tokenise with `trtdyno._text`.
void lend_tokeniser();

}  // namespace trtdyno::python
