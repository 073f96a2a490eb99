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

# Likewise. It has a folder of its own, so that only its tests find it.
find_package(OpenCL REQUIRED)
file(GLOB double CONFIGURE_DEPENDS Cuda/Support/*.cpp)
add_library(TornadoCudaDouble SHARED ${double})
target_compile_features(TornadoCudaDouble PRIVATE cxx_std_20)
target_include_directories(TornadoCudaDouble PRIVATE ../runtime/include)
target_link_libraries(TornadoCudaDouble PRIVATE OpenCL::OpenCL)
# Optimising it takes longer than its tests would save.
target_compile_options(TornadoCudaDouble PRIVATE -O0 -Wall -Wextra
  -Wno-missing-field-initializers $<$<BOOL:${TORNADO_WERROR}>:-Werror>)
# A program's instrumented copy of a template would call back into the double.
target_link_options(TornadoCudaDouble PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(TornadoCudaDouble PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cuda-double)

find_program(TORNADO_LIT lit REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})
add_test(NAME lit COMMAND ${TORNADO_LIT} --succinct --verbose
  -Dbuild=${PROJECT_BINARY_DIR} -Dllvm=${LLVM_TOOLS_BINARY_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(lit PROPERTIES TIMEOUT 3600)
