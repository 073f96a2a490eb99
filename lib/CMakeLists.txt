file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  Analysis/*.cpp Dialect/*.cpp Driver/*.cpp Extract/*.cpp Target/*.cpp
  Transforms/*.cpp)

# The plugin loads this only for a file that has an annotated loop.
add_library(TornadoCompiler SHARED ${sources})
tornado_llvm_target_defaults(TornadoCompiler)
add_dependencies(TornadoCompiler TornadoIncGen)
target_include_directories(TornadoCompiler PUBLIC
  ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(TornadoCompiler SYSTEM PUBLIC
  ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(TornadoCompiler PRIVATE
  TORNADO_LIBCLC="${TORNADO_LIBCLC}")
target_link_libraries(TornadoCompiler PUBLIC MLIR)

tornado_embed_text(${CMAKE_CURRENT_SOURCE_DIR}/Extract/DeviceLibrary.inc
  ${PROJECT_BINARY_DIR}/generated/tornado/DeviceLibrary.text)
foreach(header Version Abi)
  tornado_embed_text(${PROJECT_SOURCE_DIR}/runtime/include/tornado/${header}.h
    ${PROJECT_BINARY_DIR}/generated/tornado/${header}.text)
endforeach()
tornado_embed_text(${CMAKE_CURRENT_SOURCE_DIR}/Target/Stub/Prelude.inc
  ${PROJECT_BINARY_DIR}/generated/tornado/Prelude.text)

add_subdirectory(Frontend)
