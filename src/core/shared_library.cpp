#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "core/fail.hpp"

namespace trtdyno {

fs::path own_file() {
  Dl_info info{};
  link_map* map = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&own_file), &info, reinterpret_cast<void**>(&map),
            RTLD_DL_LINKMAP);
  const bool is_program = map == nullptr || map->l_name[0] == '\0';
  std::error_code ignored;
  return fs::canonical(is_program ? "/proc/self/exe" : map->l_name, ignored);
}

SharedLibrary::SharedLibrary(const fs::path& file, Scope scope)
    : handle_(::dlopen(file.c_str(), scope == Scope::global ? RTLD_NOW | RTLD_GLOBAL : RTLD_NOW)) {
  if (handle_ == nullptr) fail("{}", ::dlerror());
}

fs::path SharedLibrary::path() const {
  link_map* map = nullptr;
  ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_name;
}

void* SharedLibrary::address_of(const char* name) const { return ::dlsym(handle_, name); }

void SharedLibrary::fail_missing(const char* name) const {
  fail("{} has no function {}, so it is another library or too old", path().string(), name);
}

fs::path module_folder() {
  fs::path here = own_file().parent_path();
  for (const fs::path& folder : {here / "modules", here / "trtdyno", here / "../lib/trtdyno"}) {
    if (is_folder(folder)) return folder.lexically_normal();
  }
  return here;
}

}  // namespace trtdyno
