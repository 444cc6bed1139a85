# The commands are a library, which the Python entry point links too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp trtexec/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(trtdyno_cli STATIC ${sources})
target_include_directories(trtdyno_cli PUBLIC .)
target_link_libraries(trtdyno_cli PUBLIC trtdyno_internal PRIVATE CLI11::CLI11)
# They only read options and print.
target_compile_options(trtdyno_cli PRIVATE $<$<CONFIG:Release>:-Og>)
trtdyno_unity_groups(trtdyno_cli)
target_precompile_headers(trtdyno_cli PRIVATE ${TRTDYNO_COMMON_HEADERS})

add_executable(trtdyno_program main.cpp)
target_link_libraries(trtdyno_program PRIVATE trtdyno_cli)
set_target_properties(trtdyno_program PROPERTIES OUTPUT_NAME trtdyno)
