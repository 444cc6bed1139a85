find_package(Threads REQUIRED)
find_package(CLI11 2.3 CONFIG REQUIRED)
find_package(fmt 10 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(ONNX 1.17 CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(yaml-cpp 0.8 CONFIG REQUIRED)

# Defines trtdyno::<name> for a library of which only the headers are used.
function(trtdyno_find_headers name header)
  find_path(TRTDYNO_${name}_INCLUDE ${header} REQUIRED ${ARGN})
  add_library(trtdyno::${name} INTERFACE IMPORTED)
  target_include_directories(trtdyno::${name} SYSTEM INTERFACE ${TRTDYNO_${name}_INCLUDE})
endfunction()

trtdyno_find_headers(boost boost/pfr/core_name.hpp)
trtdyno_find_headers(curl curl/curl.h)
trtdyno_find_headers(eigen Eigen/Core PATH_SUFFIXES eigen3)
trtdyno_find_headers(inja inja/inja.hpp)
trtdyno_find_headers(xxhash xxhash.h)
trtdyno_find_headers(cuda cuda.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
trtdyno_find_headers(nvml nvml.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
trtdyno_find_headers(onnxruntime onnxruntime_c_api.h
                     PATH_SUFFIXES onnxruntime onnxruntime/core/session)

# The CMake packages of these also ask for the headers of everything that they link.
find_library(TRTDYNO_archive_LIBRARY libarchive.a NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
foreach(header archive.h leptonica/allheaders.h libexif/exif-data.h png.h tiff.h utf8proc.h zip.h)
  string(REGEX REPLACE "^lib|[/.].*" "" name ${header})
  trtdyno_find_headers(${name} ${header})
  find_library(TRTDYNO_${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(trtdyno::${name} INTERFACE ${TRTDYNO_${name}_LIBRARY})
endforeach()
target_link_libraries(trtdyno::archive INTERFACE ZLIB::ZLIB)

# The Python entry point is optional: the native program needs no Python.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG)
endif()
