#include "tasks/detection/heads.hpp"

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno::tasks {

void HeadInput::reject_outputs(const char* expected) const {
  std::string list;
  for (const auto& [name, tensor] : outputs)
    list += fmt::format("\n  {}: {}", printable(name), format_shape(tensor.shape()));
  reject(
      "--decode expects {}; give the model's own family or, from Python, a function. Its outputs "
      "are:{}",
      expected, list);
}

Matrix HeadInput::matrix(const std::string& output, const char* expected) const {
  const Tensor& tensor = outputs.at(output);
  const Shape& shape = tensor.shape();
  if (shape.size() != 3 || std::cmp_not_equal(shape[0], images)) reject_outputs(expected);
  const std::size_t size = tensor.size() / images;
  return {floats_in(tensor).subspan(image * size, size), static_cast<std::size_t>(shape[1]),
          static_cast<std::size_t>(shape[2])};
}

Matrix HeadInput::first_matrix(const char* expected) const {
  for (const Port& port : ports) {
    if (outputs.at(port.name).shape().size() == 3) return matrix(port.name, expected);
  }
  reject_outputs(expected);
}

}  // namespace trtdyno::tasks
