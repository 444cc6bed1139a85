#include "core/signature.hpp"

#include <fmt/format.h>

namespace trtdyno {

std::string format_port_type(const Port& port) {
  if (!port.unsupported_type.empty()) return port.unsupported_type;
  if (!port.rank_known) return fmt::format("{} of any shape", to_string(port.dtype));
  return format_type(port.dtype, port.shape, port.dim_names);
}

std::string format_range(const ShapeRange& range) {
  if (range.min == range.opt && range.opt == range.max) return format_shape(range.opt);
  return join({format_shape(range.min), format_shape(range.opt), format_shape(range.max)}, "..");
}

}  // namespace trtdyno
