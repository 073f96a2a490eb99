# Host and Residency also run on files that have no annotated loop.
set(pluginLayers Host Residency Frontend)
add_library(TornadoPlugin MODULE)
target_link_libraries(TornadoPlugin PRIVATE
  ${TORNADO_CLANG_LIBRARY} ${CMAKE_DL_LIBS})

# The plugin loads this only for a file that has one.
add_library(TornadoCompiler SHARED)
target_link_libraries(TornadoCompiler PUBLIC MLIR TornadoLLVM)

foreach(target TornadoPlugin TornadoCompiler)
  tornado_target_defaults(${target})
  target_link_options(${target} PRIVATE LINKER:-z,defs)
endforeach()

# What every layer is compiled with.
add_library(TornadoCompilerSettings INTERFACE)
target_include_directories(TornadoCompilerSettings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(TornadoCompilerSettings SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(TornadoCompiler PUBLIC TornadoCompilerSettings)

# compiler_layer(<folder> [USES <folder>...])
#
# A folder may include the folders that it uses, and what those may include.
# utils/check_layers.py reads these lines and checks that.
function(compiler_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  string(REPLACE / "" target Tornado${folder})
  string(REPLACE / "" uses "${arg_USES}")
  list(TRANSFORM uses PREPEND Tornado)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE TornadoCompilerSettings ${uses})
    return()
  endif()
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PUBLIC ${uses})
  if(folder IN_LIST pluginLayers)
    target_link_libraries(TornadoPlugin PRIVATE ${target})
    set(precompiler TornadoHost)
    set(header Frontend/Pch.h)
  else()
    target_link_libraries(TornadoCompiler PRIVATE ${target})
    add_dependencies(${target} TornadoIncGen)
    set(precompiler TornadoDialect)
    set(header Pch.h)
  endif()
  tornado_llvm_target_defaults(${target})
  if(target STREQUAL precompiler)
    target_precompile_headers(${target} PRIVATE ${header})
  else()
    target_precompile_headers(${target} REUSE_FROM ${precompiler})
  endif()
endfunction()

compiler_layer(Support)
compiler_layer(Dialect USES Support)
compiler_layer(Analysis USES Dialect)
compiler_layer(Transforms USES Dialect)
compiler_layer(Transforms/Utils USES Transforms Analysis)
compiler_layer(Transforms/Normalize USES Transforms/Utils)
compiler_layer(Transforms/Loops USES Transforms/Utils)
compiler_layer(Transforms/Select USES Transforms/Utils)
compiler_layer(Transforms/Tile USES Transforms/Utils)
compiler_layer(Transforms/Kernels USES Transforms/Utils)
compiler_layer(Transforms/Threads USES Transforms/Utils)
compiler_layer(Target USES Dialect)
compiler_layer(Target/C USES Target)
compiler_layer(Target/OpenCL USES Target/C)
compiler_layer(Target/PTX USES Target)
compiler_layer(Target/Stub USES Target/C Analysis)
compiler_layer(Extract USES Analysis)
compiler_layer(Driver USES Transforms/Normalize Target Extract)
compiler_layer(Host USES Support)
compiler_layer(Residency USES Support)
compiler_layer(Frontend USES Host Residency)

set_property(SOURCE Frontend/Plugin.cpp PROPERTY COMPILE_DEFINITIONS
  TORNADO_COMPILER_LIBRARY="$<TARGET_FILE_NAME:TornadoCompiler>")
set_property(SOURCE Target/PTX/Ptx.cpp PROPERTY COMPILE_DEFINITIONS
  TORNADO_LIBCLC="${TORNADO_LIBCLC}")
foreach(source MathsLibrary MemoryLibrary Teams TextLibrary)
  tornado_embed_text(${CMAKE_CURRENT_SOURCE_DIR}/Extract/${source}.inc
    ${PROJECT_BINARY_DIR}/generated/tornado/${source}.text)
endforeach()
foreach(header Version Abi AbiCalls)
  tornado_embed_text(${PROJECT_SOURCE_DIR}/runtime/include/tornado/${header}.h
    ${PROJECT_BINARY_DIR}/generated/tornado/${header}.text)
endforeach()
tornado_embed_text(${CMAKE_CURRENT_SOURCE_DIR}/Target/Stub/Prelude.inc
  ${PROJECT_BINARY_DIR}/generated/tornado/Prelude.text)
