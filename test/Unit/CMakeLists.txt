find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB tests CONFIGURE_DEPENDS *Test.cpp)
add_executable(TornadoUnitTests ${tests})
tornado_target_defaults(TornadoUnitTests)
set_target_properties(TornadoUnitTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_precompile_headers(TornadoUnitTests PRIVATE <gtest/gtest.h> <random>)
# Optimising the tests takes far longer than running them.
target_compile_options(TornadoUnitTests PRIVATE -O0
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_link_libraries(TornadoUnitTests PRIVATE
  TornadoRuntimeObjects GTest::gtest_main)
gtest_discover_tests(TornadoUnitTests DISCOVERY_MODE PRE_TEST
  DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT TORNADO_CACHE=off)
