add_library(TornadoPlugin MODULE
  Attribute.cpp CompileSource.cpp Diagnostics.cpp LoopChecks.cpp Plugin.cpp)
tornado_llvm_target_defaults(TornadoPlugin)
target_compile_definitions(TornadoPlugin PRIVATE
  TORNADO_COMPILER_LIBRARY="$<TARGET_FILE_NAME:TornadoCompiler>")
target_link_libraries(TornadoPlugin PRIVATE
  ${TORNADO_CLANG_LIBRARY} ${CMAKE_DL_LIBS})
