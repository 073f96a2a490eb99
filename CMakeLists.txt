cmake_minimum_required(VERSION 3.25)

option(TORNADO_BUILD_COMPILER "Build more than the runtime; needs LLVM 22" ON)

# Clang 22 is needed anyway, and builds the LLVM headers much faster than g++.
find_program(TORNADO_DEFAULT_C_COMPILER clang-22)
find_program(TORNADO_DEFAULT_CXX_COMPILER clang++-22)

set(versionHeader ${CMAKE_CURRENT_SOURCE_DIR}/runtime/include/tornado/Version.h)
file(STRINGS ${versionHeader} versionLine REGEX "define TORNADO_ABI_VERSION")
string(REGEX MATCH "[0-9]+" TORNADO_ABI_VERSION "${versionLine}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${versionHeader})

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

if(TORNADO_DEFAULT_C_COMPILER AND TORNADO_DEFAULT_CXX_COMPILER
    AND NOT CMAKE_C_COMPILER AND NOT CMAKE_CXX_COMPILER
    AND NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER ${TORNADO_DEFAULT_C_COMPILER})
  set(CMAKE_CXX_COMPILER ${TORNADO_DEFAULT_CXX_COMPILER})
endif()

project(Tornado VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs plain C and C++ loops on GPUs and multicore CPUs")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# tornado-cc finds the plugin, the runtime and the headers from its own folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(TORNADO_BUILD_EXAMPLES "Build the examples and benchmarks" ON)
option(TORNADO_BUILD_TESTS "Build the tests; needs GoogleTest" ON)

include(cmake/TargetDefaults.cmake)

add_subdirectory(runtime)

if(TORNADO_BUILD_COMPILER)
  include(cmake/FindToolchain.cmake)
  add_subdirectory(include/tornado generated/tornado)
  add_subdirectory(lib)
  add_subdirectory(headers)
endif()
add_subdirectory(tools)

# The tests run the examples.
if(TORNADO_BUILD_COMPILER AND (TORNADO_BUILD_EXAMPLES OR TORNADO_BUILD_TESTS))
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
endif()

if(TORNADO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()

include(cmake/Install.cmake)
