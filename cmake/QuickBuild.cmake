# What keeps the first build, and the one after an edit, short.

find_program(TRTDYNO_CCACHE ccache)
if(TRTDYNO_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # It would pass over whatever uses a precompiled header, and preprocess each file twice.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${TRTDYNO_CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()

# Most files need these.
set(TRTDYNO_COMMON_HEADERS <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex>
    <ranges> <set> <thread> <fmt/format.h> <nlohmann/json.hpp>)

# These folders time inferences, or loop over tensors and timings. The others only direct the work,
# and optimising them fully would take a quarter longer.
set(TRTDYNO_FULLY_OPTIMISED "^src_(backends_cuda|core|data|measure|precision|stats|tasks)")

option(TRTDYNO_UNITY "Compile each folder's sources a few at a time" ON)

# Compiles the target's sources in groups, each from one folder, so that the templates that they
# share are instantiated once. Private names must therefore be unique within a folder.
function(trtdyno_unity_groups target)
  set(most 16)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} folder)
    list(APPEND folders ${folder})
    list(APPEND in_${folder} ${source})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    list(LENGTH in_${folder} count)
    set(index 0)
    foreach(source IN LISTS in_${folder})
      math(EXPR group "${index} * ((${count} + ${most} - 1) / ${most}) / ${count}")
      math(EXPR index "${index} + 1")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${group})
      if(folder MATCHES "^(src|python)_" AND NOT folder MATCHES ${TRTDYNO_FULLY_OPTIMISED})
        set_source_files_properties(
          ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${folder}_${group}_cxx.cxx
          PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
      endif()
    endforeach()
  endforeach()
  # GCC takes a file that is included for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TRTDYNO_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
