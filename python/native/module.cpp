#include "program.hpp"
#include "python_driver.hpp"

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(_native, module) { trtdyno::python::define_main(module, trtdyno::cli::run_program); }
