# Writes OUTPUT, which defines a hash of every source under ROOT. Run with `cmake -P`.
file(GLOB_RECURSE sources ${ROOT}/src/*pp ${ROOT}/include/*pp ${ROOT}/python/trtdyno/_tensorrt/*.py)
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(APPEND all ${hash})
endforeach()
string(SHA256 identity "${all}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace trtdyno {
std::string_view source_identity() { return \"${identity}\"; }
}
")
