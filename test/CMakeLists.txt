add_subdirectory(Unit)

if(NOT TORNADO_BUILD_COMPILER)
  return()
endif()

# Never sanitized, since it is loaded into programs that are not.
add_library(TornadoProbe MODULE Support/Probe.c)
target_include_directories(TornadoProbe SYSTEM PRIVATE
  ${TORNADO_OPENCL_INCLUDE_DIR})
target_compile_options(TornadoProbe PRIVATE
  -Wall -Wextra $<$<BOOL:${TORNADO_WERROR}>:-Werror>)

find_program(TORNADO_LIT lit REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})
add_test(NAME lit COMMAND ${TORNADO_LIT} --succinct --verbose
  -Dbuild=${PROJECT_BINARY_DIR} -Dllvm=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(lit PROPERTIES TIMEOUT 3600)
