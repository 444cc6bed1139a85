#include <nanobind/stl/string.h>

#include "api.hpp"
#include "core/scratch_folder.hpp"
#include "core/system.hpp"
#include "program.hpp"
#include "python_driver.hpp"
#include "trtdyno/error.hpp"
#include "trtdyno/result.hpp"
#include "user_code.hpp"

namespace trtdyno::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, const Error& error) {
    PyErr_SetObject(nb::module_::import_("trtdyno._errors").attr(type).ptr(),
                    to_text(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Cancelled&) {
    raise_cancelled();
  } catch (const CheckFailed& error) {
    const nb::str text = to_text(trtdyno::to_text(error.result()));
    const nb::object result =
        nb::module_::import_("trtdyno._results")
            .attr("result_of")(nb::make_tuple(to_json(error.result()), text, nb::make_tuple(text)));
    const nb::object type = nb::module_::import_("trtdyno._errors").attr("CheckFailed");
    PyErr_SetObject(type.ptr(), type(to_text(error.what()), result).ptr());
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const Error& error) {
    raise("BackendError", error);
  }
}

void define_all(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.attr("version") = to_text(trtdyno_version());
  define_main(module, cli::run_program);
  nb::class_<ScratchFolder>(module, "ScratchFolder")
      .def(nb::init<>())
      .def("path", [](const ScratchFolder& folder) { return nb::bytes(folder.path().c_str()); });
  lend_tokeniser();
  define_exit(module);
  define_model(module);
  define_settings(module);
  define_operations(module);
  define_inferencer(module);
  define_commands(module);
}

}  // namespace
}  // namespace trtdyno::python

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(_native, module) { trtdyno::python::define_all(module); }
