# Host and Residency are here because they also run on files that have no
# annotated loop.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../Host/*.cpp ../Residency/*.cpp)
add_library(TornadoPlugin MODULE ${sources})
target_include_directories(TornadoPlugin PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime/include)
tornado_llvm_target_defaults(TornadoPlugin)
target_compile_definitions(TornadoPlugin PRIVATE
  TORNADO_COMPILER_LIBRARY="$<TARGET_FILE_NAME:TornadoCompiler>")
target_link_libraries(TornadoPlugin PRIVATE
  ${TORNADO_CLANG_LIBRARY} ${CMAKE_DL_LIBS})
