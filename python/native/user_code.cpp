#include "user_code.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "core/fail.hpp"
#include "data/text/tokeniser.hpp"
#include "result/fields.hpp"

namespace trtdyno::python {
namespace {

std::string json_of(const auto& value) { return dump(FieldWriter().write(value), -1); }

nb::bytes bytes_of(const fs::path& path) { return nb::bytes(path.c_str()); }

data::TokenLists tokenise_in_python(const data::TokenRequest& request) {
  const nb::gil_scoped_acquire gil;
  nb::list configs;
  for (const fs::path& config : request.configs) configs.append(bytes_of(config));
  try {
    const nb::object found =
        nb::module_::import_("trtdyno._text")
            .attr("tokenise")(bytes_of(request.tokenizer), configs, request.texts, request.seconds,
                              request.max_length);
    using Lists = std::vector<std::vector<std::int32_t>>;
    return {nb::cast<Lists>(found.attr("ids")), nb::cast<Lists>(found.attr("types")),
            nb::cast<std::int32_t>(found.attr("pad_id")), nb::cast<bool>(found.attr("pads_left")),
            nb::cast<std::size_t>(found.attr("cut"))};
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw Cancelled();
    reject("{}", printable(nb::str(error.value()).c_str()));
  }
}

}  // namespace

Metric metric_of(nb::handle function) {
  if (function.is_none()) return {};
  return [function](const SampleList& samples, const std::vector<TensorMap>& batches) {
    const nb::gil_scoped_acquire gil;
    nb::list outputs;
    for (const TensorMap& batch : batches) outputs.append(from_tensors(batch));
    return nb::cast<double>(function(json_of(samples.details), outputs));
  };
}

Decoder decoder_of(nb::handle function) {
  if (function.is_none()) return {};
  return [function](const TensorMap& outputs, const SampleInfo& sample) {
    const nb::gil_scoped_acquire gil;
    std::vector<Detection> found;
    for (const auto& [x0, y0, x1, y1, score, label] : nb::cast<std::vector<std::array<double, 6>>>(
             function(from_tensors(outputs), json_of(sample))))
      found.push_back({x0, y0, x1, y1, score, static_cast<std::int64_t>(label)});
    return found;
  };
}

void lend_tokeniser() { data::set_tokeniser(tokenise_in_python); }

}  // namespace trtdyno::python
