find_package(GTest CONFIG REQUIRED)
# Optimising the tests' own code would take longer than running it.
add_compile_options(-O0)

add_library(test_support STATIC support/models.cpp support/fixtures.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC trtdyno_internal GTest::gtest GTest::gmock
                      PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
target_compile_definitions(test_support PRIVATE
                           TRTDYNO_SHARED_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

# Stands in for the NVIDIA driver, which CI lacks.
foreach(library cuda nvml)
  add_library(stand_in_${library} MODULE stand_ins/${library}.cpp)
  target_link_libraries(stand_in_${library} PRIVATE trtdyno::${library})
  set_target_properties(stand_in_${library} PROPERTIES CXX_VISIBILITY_PRESET default)
endforeach()

add_library(stand_in_kill MODULE stand_ins/kill.cpp)
target_link_libraries(stand_in_kill PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(stand_in_kill PROPERTIES CXX_VISIBILITY_PRESET default)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} fuzz/targets.cpp)
target_link_libraries(unit_tests PRIVATE test_support GTest::gtest_main trtdyno::cuda)
trtdyno_unity_groups(unit_tests)
target_precompile_headers(unit_tests PRIVATE ${TRTDYNO_COMMON_HEADERS} <gmock/gmock.h>)
add_dependencies(unit_tests stand_in_cuda stand_in_nvml)
set_source_files_properties(unit/stored_test.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS TRTDYNO_STORED="${CMAKE_CURRENT_SOURCE_DIR}/cli/stored")
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES ENVIRONMENT
                     "TRTDYNO_CUDA=$<TARGET_FILE:stand_in_cuda>;TRTDYNO_NVML=$<TARGET_FILE:stand_in_nvml>")

include(conformance/Suite.cmake)

# It links only with Clang's libFuzzer; see docs/architecture.md.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp fuzz/targets.cpp)
target_include_directories(fuzzer PRIVATE .)
target_link_libraries(fuzzer PRIVATE trtdyno_internal -fsanitize=fuzzer)

# Each public header must compile alone.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/trtdyno/*.hpp)
add_library(public_headers OBJECT)
target_include_directories(public_headers PRIVATE ${PROJECT_SOURCE_DIR}/include)
foreach(header IN LISTS public_headers)
  cmake_path(GET header STEM name)
  file(CONFIGURE OUTPUT headers/${name}.cpp CONTENT "#include <trtdyno/${name}.hpp>\n")
  target_sources(public_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${name}.cpp)
endforeach()

add_executable(example_library ${PROJECT_SOURCE_DIR}/examples/library.cpp)
target_link_libraries(example_library PRIVATE trtdyno::trtdyno)

add_executable(merge_into_cache support/merge_into_cache.cpp)
target_link_libraries(merge_into_cache PRIVATE trtdyno_internal)

add_executable(comparison_benchmark ${PROJECT_SOURCE_DIR}/benchmarks/comparison.cpp)
target_link_libraries(comparison_benchmark PRIVATE trtdyno::trtdyno)

# What the tests in cli/ run.
add_custom_target(cli_tests DEPENDS product example_library merge_into_cache stand_in_cuda
                  stand_in_nvml stand_in_kill)
