# One suite for every backend and driver. TRTDYNO_BACKEND picks the backend, and a test that the
# machine cannot run skips, saying why.
file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*_test.cpp)
add_library(conformance_suite OBJECT ${conformance_sources} conformance/suite.cpp)
target_link_libraries(conformance_suite PUBLIC test_support)
trtdyno_unity_groups(conformance_suite)
target_precompile_headers(conformance_suite PRIVATE ${TRTDYNO_COMMON_HEADERS} <gmock/gmock.h>)

add_executable(conformance)
target_link_libraries(conformance PRIVATE conformance_suite GTest::gtest_main)

add_custom_target(conformance_all DEPENDS conformance product)

function(add_conformance name backend)
  add_test(NAME conformance.${name} COMMAND ${ARGN})
  set_tests_properties(conformance.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests"
                       ENVIRONMENT "TRTDYNO_BACKEND=${backend}")
endfunction()

add_conformance(ort-cpu ort-cpu conformance)
add_conformance(ort-cuda ort-cuda conformance)

if(TARGET _native)
  nanobind_add_module(_conformance NB_STATIC NB_SUPPRESS_WARNINGS conformance/python_module.cpp)
  target_link_libraries(_conformance PRIVATE conformance_suite trtdyno_python_driver)
  add_dependencies(conformance_all _conformance)
  set_target_properties(_conformance PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
  file(CREATE_LINK ${TRTDYNO_MODULE_FOLDER} ${PROJECT_BINARY_DIR}/python/modules SYMBOLIC)
  foreach(backend tensorrt tensorrt-rtx)
    add_conformance(${backend}.python ${backend} ${Python_EXECUTABLE}
                    ${CMAKE_CURRENT_SOURCE_DIR}/conformance/through_python.py ${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()

# What needs an SDK's headers: a plugin, and the callbacks on live objects.
foreach(release IN LISTS TRTDYNO_NATIVE_DRIVERS)
  string(REGEX REPLACE "-[0-9.]+$" "" backend ${release})
  if(NOT TEST conformance.${backend}.native)
    add_conformance(${backend}.native ${backend} conformance)
  endif()

  add_library(plugin-${release} MODULE sdk/plugin.cpp)
  target_include_directories(plugin-${release} PRIVATE .)
  target_link_libraries(plugin-${release} PRIVATE ${release}-headers ${CMAKE_DL_LIBS})
  set_target_properties(plugin-${release} PROPERTIES
                        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${TRTDYNO_MODULE_FOLDER}/tests)

  add_executable(sdk-${release} sdk/live_objects_test.cpp conformance/suite.cpp)
  target_link_libraries(sdk-${release} PRIVATE test_support ${release}-headers GTest::gtest_main)
  add_conformance(sdk-${release} ${backend} sdk-${release})
endforeach()
