# Lays out an importable package in the build folder: python/trtdyno.
set(package ${PROJECT_BINARY_DIR}/python/trtdyno)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/trtdyno trtdyno/*.py trtdyno/*.pyi)
foreach(entry ${entries} py.typed _tensorrt)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/trtdyno/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${TRTDYNO_MODULE_FOLDER} ${package}/modules SYMBOLIC)

# nanobind's own sources are not held to this project's warnings.
block()
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
  nanobind_build_library(nanobind-static AS_SYSINCLUDE)
  set_target_properties(nanobind-static PROPERTIES COMPILE_WARNING_AS_ERROR OFF UNITY_BUILD ON
                        UNITY_BUILD_BATCH_SIZE 0)
endblock()
get_directory_property(warnings DIRECTORY ${PROJECT_SOURCE_DIR} COMPILE_OPTIONS)
add_compile_options(${warnings})

add_library(trtdyno_python_driver STATIC native/python_driver.cpp native/remote.cpp)
trtdyno_unity_groups(trtdyno_python_driver)
target_include_directories(trtdyno_python_driver PUBLIC native)
target_link_libraries(trtdyno_python_driver PUBLIC trtdyno_internal nanobind-static Python::Module)

nanobind_add_module(_native NB_STATIC NB_SUPPRESS_WARNINGS native/module.cpp native/commands.cpp
                    native/inferencer.cpp
                    native/long_call.cpp native/model.cpp native/observer.cpp native/operations.cpp
                    native/settings.cpp native/user_code.cpp)
trtdyno_unity_groups(_native)
target_link_libraries(_native PRIVATE trtdyno_python_driver trtdyno_cli)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
