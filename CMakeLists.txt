cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(trtdyno VERSION ${version} LANGUAGES C CXX)

option(TRTDYNO_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
set(TRTDYNO_TENSORRT_HEADERS "" CACHE STRING
    "Folders that hold NvInfer.h, one for each native driver; by default an installed SDK's")
set(TRTDYNO_EMBEDDED_ONNXRUNTIME "" CACHE FILEPATH
    "An ONNX Runtime library to fall back on at run time")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(TRTDYNO_MODULE_FOLDER ${PROJECT_BINARY_DIR}/lib/trtdyno)

# GCC 12 reports overlaps and overflows in std::string that are not there (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict$<SEMICOLON>-Wno-maybe-uninitialized>)
add_link_options(LINKER:--as-needed)

include(cmake/QuickBuild.cmake)
include(cmake/Dependencies.cmake)
# CMake leaves folders inside the project, such as .dev/, out of the link path.
set(CMAKE_INSTALL_RPATH $<TARGET_FILE_DIR:ONNX::onnx>)
add_subdirectory(src)
include(cmake/NativeDrivers.cmake)
add_subdirectory(cli)

add_custom_target(product DEPENDS trtdyno_program trtdyno ${TRTDYNO_NATIVE_DRIVERS})

if(nanobind_FOUND)
  add_subdirectory(python)
  add_custom_target(python_package DEPENDS _native ${TRTDYNO_NATIVE_DRIVERS})
  add_dependencies(product python_package)
endif()
include(cmake/Install.cmake)

if(TRTDYNO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
