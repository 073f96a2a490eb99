# Under FetchContent or add_subdirectory, Tornado is a build of its own, which
# the parent's compiler and flags do not reach: its plugin has to load into
# Clang. The parent gets the same targets as from find_package.
include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/package/TornadoTargets.cmake)

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
set(products ${prefix}/lib/libtornado.so.${TORNADO_ABI_VERSION})
set(options -DTORNADO_BUILD_COMPILER=${TORNADO_BUILD_COMPILER}
  -DTORNADO_BUILD_EXAMPLES=OFF -DTORNADO_BUILD_TESTS=OFF -DTORNADO_WERROR=OFF
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS= -DCMAKE_CXX_FLAGS=)
if(TORNADO_DEFAULT_C_COMPILER AND TORNADO_DEFAULT_CXX_COMPILER)
  list(APPEND options -DCMAKE_C_COMPILER=${TORNADO_DEFAULT_C_COMPILER}
    -DCMAKE_CXX_COMPILER=${TORNADO_DEFAULT_CXX_COMPILER})
endif()
if(TORNADO_BUILD_COMPILER)
  set(TORNADO_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH
    "Where LLVM 22 is installed")
  find_library(TORNADO_OPENMP_LIBRARY omp
    PATHS ${TORNADO_LLVM_ROOT}/lib NO_DEFAULT_PATH)
  list(APPEND options -DTORNADO_LLVM_ROOT=${TORNADO_LLVM_ROOT})
  list(APPEND products ${prefix}/bin/tornado-cc)
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

# The build step installs too, since only it can declare its products.
ExternalProject_Add(TornadoBuild
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/build
  CMAKE_ARGS ${options} -DCMAKE_INSTALL_PREFIX=${prefix}
    -DCMAKE_INSTALL_MESSAGE=NEVER
  BUILD_COMMAND ${CMAKE_COMMAND} -E env --unset=DESTDIR --unset=MAKEFLAGS
    ${CMAKE_COMMAND} --build . --config Release --target install
    --parallel ${cores}
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${products}
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")

file(MAKE_DIRECTORY ${prefix}/include)
tornado_import(${prefix} ${TORNADO_ABI_VERSION} ${TORNADO_BUILD_COMPILER}
  "${TORNADO_OPENMP_LIBRARY}" GLOBAL)
add_dependencies(Tornado::Runtime TornadoBuild)
if(TORNADO_BUILD_COMPILER)
  add_dependencies(Tornado::Compiler TornadoBuild)
endif()
install(FILES ${prefix}/lib/libtornado.so.${TORNADO_ABI_VERSION} TYPE LIB)
