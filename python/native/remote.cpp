#include "remote.hpp"

#include "core/fail.hpp"

namespace trtdyno::python {

nb::object to_python(const Json& json) {
  if (json.is_boolean()) return nb::bool_(json.get<bool>());
  if (json.is_number_unsigned()) return nb::int_(json.get<std::uint64_t>());
  if (json.is_number_integer()) return nb::int_(json.get<std::int64_t>());
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    return nb::str(text.data(), text.size());
  }
  if (json.is_array()) {
    nb::list list;
    for (const Json& item : json) list.append(to_python(item));
    return list;
  }
  if (!json.is_object()) return nb::none();
  nb::dict dict;
  for (const auto& [key, value] : json.items()) dict[key.c_str()] = to_python(value);
  return dict;
}

nb::object to_python(const Bytes& bytes) {
  if (bytes.empty()) return nb::bytes("", 0);
  auto* const data = const_cast<char*>(bytes.text().data());
  PyObject* const view =
      PyMemoryView_FromMemory(data, static_cast<Py_ssize_t>(bytes.size()), PyBUF_READ);
  if (view == nullptr) throw nb::python_error();
  return nb::steal(view);
}

Json to_json(nb::handle object) {
  if (object.is_none()) return nullptr;
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::int_>(object)) return nb::cast<std::int64_t>(object);
  if (nb::isinstance<nb::str>(object)) return nb::cast<std::string>(object);
  if (nb::isinstance<nb::dict>(object)) {
    Json members = Json::object();
    for (const auto [key, value] : nb::borrow<nb::dict>(object))
      members[nb::cast<std::string>(key)] = to_json(value);
    return members;
  }
  Json items = Json::array();
  for (const nb::handle item : object) items.push_back(to_json(item));
  return items;
}

std::optional<Bytes> to_bytes(const nb::object& object) {
  if (object.is_none()) return std::nullopt;
  auto buffer = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0)
    throw nb::python_error();
  const ByteView view(static_cast<const std::byte*>(buffer->buf),
                      static_cast<std::size_t>(buffer->len));
  return Bytes(view, std::shared_ptr<Py_buffer>(buffer.release(), [](Py_buffer* held) {
                 const std::unique_ptr<Py_buffer> owned(held);
                 const nb::gil_scoped_acquire gil;
                 PyBuffer_Release(held);
               }));
}

void fail_with(const nb::python_error& error) {
  fail("TensorRT's Python bindings raised {}: {}",
       nb::cast<std::string>(error.type().attr("__name__")), nb::str(error.value()).c_str());
}

}  // namespace trtdyno::python
