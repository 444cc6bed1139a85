# Two layouts: a prefix, with find_package(trtdyno), and the Python package, for a wheel.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

function(trtdyno_install_modules folder component)
  foreach(driver IN LISTS TRTDYNO_NATIVE_DRIVERS)
    install(TARGETS ${driver} LIBRARY DESTINATION ${folder} COMPONENT ${component} ${ARGN})
  endforeach()
  if(TRTDYNO_EMBEDDED_ONNXRUNTIME)
    file(REAL_PATH ${TRTDYNO_EMBEDDED_ONNXRUNTIME} library)
    cmake_path(GET library PARENT_PATH beside)
    install(FILES ${library} DESTINATION ${folder} RENAME libonnxruntime.so
            COMPONENT ${component} ${ARGN})
    install(FILES ${beside}/../LICENSE ${beside}/../ThirdPartyNotices.txt OPTIONAL
            DESTINATION ${folder}/onnxruntime-licences COMPONENT ${component} ${ARGN})
  endif()
endfunction()

# The program looks for its modules in ../lib/trtdyno, whatever the system calls that folder.
install(TARGETS trtdyno_program COMPONENT native)
install(TARGETS trtdyno EXPORT trtdyno LIBRARY DESTINATION lib COMPONENT native)
install(DIRECTORY include/trtdyno TYPE INCLUDE COMPONENT native)
trtdyno_install_modules(lib/trtdyno native)
install(EXPORT trtdyno NAMESPACE trtdyno:: FILE trtdynoConfig.cmake DESTINATION lib/cmake/trtdyno
        COMPONENT native)
write_basic_package_version_file(trtdynoConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/trtdynoConfigVersion.cmake DESTINATION lib/cmake/trtdyno
        COMPONENT native)

if(TARGET _native)
  install(TARGETS _native LIBRARY DESTINATION trtdyno COMPONENT python EXCLUDE_FROM_ALL)
  trtdyno_install_modules(trtdyno/modules python EXCLUDE_FROM_ALL)
endif()

if(SKBUILD AND TRTDYNO_LICENCES)
  install(DIRECTORY ${TRTDYNO_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/libraries
          COMPONENT python)
endif()
