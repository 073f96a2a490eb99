# What `cmake --install` and CPack deliver. Every part finds the others from its
# own folder, so the prefix can be moved.
include(CMakePackageConfigHelpers)

foreach(target TornadoRuntime tornado TornadoPlugin TornadoCompiler tornado-cc
    tornado-opt llama-tornado)
  if(TARGET ${target})
    # The build tree has the same layout.
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
      INSTALL_RPATH "$ORIGIN/../lib" INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
  endif()
endforeach()
if(TARGET tornado-link)
  set_target_properties(tornado-link PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS tornado-link RUNTIME DESTINATION lib)
endif()
install(DIRECTORY runtime/include/ DESTINATION include)
install(FILES README.md DESTINATION share/doc/tornado)
install(DIRECTORY docs DESTINATION share/doc/tornado)

set(generated ${PROJECT_BINARY_DIR}/generated)
write_basic_package_version_file(${generated}/TornadoConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
configure_file(cmake/package/TornadoConfig.cmake.in
  ${generated}/TornadoConfig.cmake @ONLY)
configure_file(cmake/package/tornado.pc.in ${generated}/tornado.pc @ONLY)
install(FILES ${generated}/TornadoConfig.cmake
  ${generated}/TornadoConfigVersion.cmake
  cmake/package/TornadoTargets.cmake cmake/package/route.sh
  DESTINATION lib/cmake/Tornado)
install(FILES ${generated}/tornado.pc DESTINATION lib/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tornado for C++ project")
set(CPACK_PACKAGE_DESCRIPTION
  "A loop marked [[tornado::parallel]] runs on a device through OpenCL or CUDA,
with no data clauses, and gives the sequential answer or a clear error.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${LLVM_LIBRARY_DIR})
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/triggers)
file(WRITE ${generated}/triggers "activate-noawait ldconfig\n")
# dpkg-shlibdeps cannot see what is run or loaded later.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
if(TORNADO_BUILD_COMPILER)
  set(CPACK_PACKAGE_NAME tornado)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
    ", clang-22, libclc-22, libllvm22, libomp-22-dev")
  foreach(relation PROVIDES CONFLICTS REPLACES)
    set(CPACK_DEBIAN_PACKAGE_${relation} tornado-runtime)
  endforeach()
else()
  set(CPACK_PACKAGE_NAME tornado-runtime)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
endif()
include(CPack)
