# What the native drivers' modules also link.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(trtdyno_core STATIC ${core_sources})
target_include_directories(trtdyno_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(trtdyno_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
                      ${CMAKE_DL_LIBS} trtdyno::boost PRIVATE trtdyno::eigen trtdyno::xxhash)
string(REPLACE "." "_" version_tag ${PROJECT_VERSION})
target_compile_definitions(trtdyno_core PRIVATE TRTDYNO_VERSION="${PROJECT_VERSION}"
                           PUBLIC TRTDYNO_CREATE_DRIVER=trtdyno_create_driver_${version_tag})
# The JSON library's errors then name the keys that lead to the value.
target_compile_definitions(trtdyno_core PUBLIC JSON_DIAGNOSTICS=1)
trtdyno_unity_groups(trtdyno_core)

# Everything else, with its internals visible, for the front ends and the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(core|backends/tensorrt/native)/[^/]*$")
add_library(trtdyno_internal STATIC ${sources})
target_link_libraries(trtdyno_internal PUBLIC trtdyno_core PRIVATE
                      ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf trtdyno::cuda
                      trtdyno::nvml trtdyno::onnxruntime trtdyno::zip trtdyno::png JPEG::JPEG
                      trtdyno::exif trtdyno::archive trtdyno::curl OpenSSL::Crypto absl::strings
                      trtdyno::eigen trtdyno::inja trtdyno::leptonica trtdyno::tiff trtdyno::utf8proc
                      simdjson::simdjson yaml-cpp::yaml-cpp)
# Optimising the template engine would take longer than every page that it will ever fill.
set_source_files_properties(report/html/layout.cpp PROPERTIES COMPILE_OPTIONS -O0
                            SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
# Their loops, over pixels, scores, resamples and sizes, are only unrolled or vectorised at this level.
set_source_files_properties(data/images/opencv_resize.cpp tasks/detection/box_reader.cpp
                            tasks/detection/coco_matches.cpp tasks/detection/coco_resampling.cpp
                            tasks/detection/yolo_heads.cpp
                            PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON
                            SKIP_UNITY_BUILD_INCLUSION ON)
trtdyno_unity_groups(trtdyno_internal)
# Part of the engine cache's key, so that a corrected conversion never serves an old engine.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
add_custom_command(OUTPUT identity.cpp DEPENDS ${sources} ${core_sources} ${headers}
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=identity.cpp
                           -P ${PROJECT_SOURCE_DIR}/cmake/SourceIdentity.cmake)
target_sources(trtdyno_internal PRIVATE identity.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/identity.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_precompile_headers(trtdyno_internal PRIVATE ${TRTDYNO_COMMON_HEADERS})

# The public library, which exports only what include/ marks.
file(CONFIGURE OUTPUT library.cpp CONTENT "")
add_library(trtdyno SHARED ${CMAKE_CURRENT_BINARY_DIR}/library.cpp)
add_library(trtdyno::trtdyno ALIAS trtdyno)
target_include_directories(trtdyno PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(trtdyno PUBLIC cxx_std_20)
target_link_libraries(trtdyno PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,trtdyno_internal>)
target_link_options(trtdyno PRIVATE LINKER:--no-undefined)
set_target_properties(trtdyno PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION})
