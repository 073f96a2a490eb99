find_package(Threads REQUIRED)
find_path(TORNADO_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

# Unit tests link the objects, since the library hides its internals.
add_library(TornadoRuntimeObjects OBJECT ${sources})
tornado_target_defaults(TornadoRuntimeObjects)
set_target_properties(TornadoRuntimeObjects PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(TornadoRuntimeObjects PUBLIC . include)
target_include_directories(TornadoRuntimeObjects SYSTEM PRIVATE
  ${TORNADO_OPENCL_INCLUDE_DIR})
target_link_libraries(TornadoRuntimeObjects PUBLIC
  Threads::Threads ${CMAKE_DL_LIBS} PRIVATE nlohmann_json::nlohmann_json)

add_library(TornadoRuntime SHARED)
target_link_libraries(TornadoRuntime PRIVATE TornadoRuntimeObjects)
target_include_directories(TornadoRuntime PUBLIC include)
# Drivers and exit handlers outlive a dlclose of the library that loaded this.
target_link_options(TornadoRuntime PRIVATE LINKER:-z,nodelete)
set_target_properties(TornadoRuntime PROPERTIES OUTPUT_NAME tornado
  SOVERSION ${TORNADO_ABI_VERSION})

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  include/tornado/*.h)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()
