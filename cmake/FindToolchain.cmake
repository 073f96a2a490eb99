# Finds LLVM, Clang and MLIR 22. Set TORNADO_LLVM_ROOT for another location.
set(TORNADO_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM 22 is installed")

find_package(MLIR 22.1 REQUIRED CONFIG HINTS ${TORNADO_LLVM_ROOT})
list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

find_library(TORNADO_CLANG_LIBRARY clang-cpp REQUIRED
  PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
find_program(TORNADO_CLANG clang REQUIRED
  PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
find_library(TORNADO_OPENMP_LIBRARY omp
  PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
find_file(TORNADO_LIBCLC nvptx64--.bc REQUIRED
  PATHS /usr/lib/clc /usr/share/clc ${TORNADO_LLVM_ROOT}/share/clc)

add_library(TornadoLLVM INTERFACE)
target_include_directories(TornadoLLVM SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_link_libraries(TornadoLLVM INTERFACE LLVM)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(TornadoLLVM INTERFACE -fno-rtti)
endif()

# For a library that includes LLVM's headers.
function(tornado_llvm_target_defaults target)
  tornado_target_defaults(${target})
  # Its time goes into LLVM's libraries, and -O1 builds much faster.
  target_compile_options(${target} PRIVATE
    $<$<CONFIG:Release>:-O1>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_link_libraries(${target} PUBLIC TornadoLLVM)
endfunction()
