add_library(TornadoCommand STATIC Command.cpp)
tornado_target_defaults(TornadoCommand)
target_include_directories(TornadoCommand PUBLIC .)
target_compile_definitions(TornadoCommand PUBLIC
  TORNADO_VERSION="${PROJECT_VERSION}")

add_executable(tornado tornado/Invocation.cpp tornado/Main.cpp)
tornado_target_defaults(tornado)
target_include_directories(tornado PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(tornado PRIVATE TornadoCommand TornadoRuntime)

if(NOT TORNADO_BUILD_COMPILER)
  return()
endif()

add_executable(tornado-cc tornado-cc/Arguments.cpp tornado-cc/Main.cpp)
tornado_target_defaults(tornado-cc)
target_compile_definitions(tornado-cc PRIVATE
  TORNADO_CLANG="${TORNADO_CLANG}"
  TORNADO_PLUGIN="$<TARGET_FILE_NAME:TornadoPlugin>")
target_link_libraries(tornado-cc PRIVATE TornadoCommand)
# ccache and build tools take the date of tornado-cc for the whole compiler's.
add_dependencies(tornado-cc TornadoPlugin TornadoCompiler)
set_target_properties(tornado-cc PROPERTIES LINK_DEPENDS
  "$<TARGET_FILE:TornadoPlugin>;$<TARGET_FILE:TornadoCompiler>")

add_executable(tornado-link tornado-link/Inputs.cpp tornado-link/Main.cpp)
tornado_llvm_target_defaults(tornado-link)
target_include_directories(tornado-link PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(tornado-link PRIVATE
  TORNADO_CLANG="${TORNADO_CLANG}"
  TORNADO_PLUGIN="$<TARGET_FILE_NAME:TornadoPlugin>")
# Only tornado-cc runs it.
set_target_properties(tornado-link PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(tornado-cc tornado-link)

add_executable(tornado-opt tornado-opt/Main.cpp)
tornado_target_defaults(tornado-opt)
target_link_libraries(tornado-opt PRIVATE TornadoCompiler)
