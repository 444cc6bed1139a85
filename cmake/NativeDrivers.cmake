# One loadable module for each set of TensorRT headers, since their ABIs differ.

# Sets `out` to "tensorrt-10.3" or "tensorrt-rtx-1.6".
function(trtdyno_release_of headers out)
  file(READ ${headers}/NvInferVersion.h text)
  set(family tensorrt)
  if(text MATCHES "TRT_MAJOR_RTX")
    set(family tensorrt-rtx)
  endif()
  foreach(part MAJOR MINOR)
    if(NOT text MATCHES "#define (NV_TENSORRT_${part}|TRT_${part}_[A-Z]+) +([0-9]+)")
      message(FATAL_ERROR "Cannot read the version in ${headers}/NvInferVersion.h")
    endif()
    set(${part} ${CMAKE_MATCH_2})
  endforeach()
  set(${out} ${family}-${MAJOR}.${MINOR} PARENT_SCOPE)
endfunction()

function(trtdyno_add_native_driver headers)
  foreach(header NvInfer.h NvOnnxParser.h)
    if(NOT EXISTS ${headers}/${header})
      message(FATAL_ERROR "${headers} has no ${header}; TRTDYNO_TENSORRT_HEADERS must name "
                          "the include folders of TensorRT SDKs")
    endif()
  endforeach()
  trtdyno_release_of(${headers} release)
  message(STATUS "Native driver for ${release}: ${headers}")

  add_library(${release}-headers INTERFACE)
  target_include_directories(${release}-headers SYSTEM INTERFACE ${headers})
  target_link_libraries(${release}-headers INTERFACE trtdyno::cuda)
  target_compile_options(${release}-headers INTERFACE -Wno-deprecated-declarations)

  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/backends/tensorrt/native/*.cpp)
  add_library(${release} MODULE ${sources})
  target_link_libraries(${release} PRIVATE trtdyno_core ${release}-headers)
  target_link_options(${release} PRIVATE LINKER:--no-undefined)
  set_target_properties(${release} PROPERTIES
                        PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${TRTDYNO_MODULE_FOLDER})
  set(TRTDYNO_NATIVE_DRIVERS ${TRTDYNO_NATIVE_DRIVERS} ${release} PARENT_SCOPE)
endfunction()

set(header_folders ${TRTDYNO_TENSORRT_HEADERS})
if(NOT header_folders)
  find_path(installed NvOnnxParser.h NO_CACHE HINTS ${TensorRT_ROOT} ENV TensorRT_ROOT
            PATH_SUFFIXES include)
  if(installed)
    set(header_folders ${installed})
  endif()
endif()

set(TRTDYNO_NATIVE_DRIVERS "")
foreach(folder IN LISTS header_folders)
  trtdyno_add_native_driver(${folder})
endforeach()

file(MAKE_DIRECTORY ${TRTDYNO_MODULE_FOLDER})
if(TRTDYNO_EMBEDDED_ONNXRUNTIME)
  file(CREATE_LINK ${TRTDYNO_EMBEDDED_ONNXRUNTIME} ${TRTDYNO_MODULE_FOLDER}/libonnxruntime.so
       SYMBOLIC)
endif()
