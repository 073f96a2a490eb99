find_package(Threads REQUIRED)
find_path(TORNADO_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# A build of the runtime alone is made once and not edited. A unit for each
# folder takes a third of the time.
if(NOT TORNADO_BUILD_COMPILER)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()

# Unit tests link the objects, since the library hides its internals.
add_library(TornadoRuntimeObjects INTERFACE)

# runtime_layer(<folder> [USES <folder>...])
#
# A folder may include the public headers, the folders that it uses, and what
# those may include. utils/check_layers.py reads these lines and checks that.
function(runtime_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  set(target TornadoRuntime${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} OBJECT ${sources})
  tornado_target_defaults(${target})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PUBLIC . include)
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  if(folder STREQUAL Support)
    target_precompile_headers(${target} PRIVATE Pch.h)
  else()
    target_precompile_headers(${target} REUSE_FROM TornadoRuntimeSupport)
  endif()
  list(TRANSFORM arg_USES PREPEND TornadoRuntime)
  target_link_libraries(${target} PUBLIC ${arg_USES})
  target_link_libraries(TornadoRuntimeObjects INTERFACE ${target})
  target_sources(TornadoRuntimeObjects INTERFACE $<TARGET_OBJECTS:${target}>)
endfunction()

runtime_layer(Support)
runtime_layer(Abi USES Support)
runtime_layer(Footprint USES Abi)
runtime_layer(Drivers USES Support)
runtime_layer(Memory USES Drivers)
runtime_layer(Summary USES Drivers Abi)
runtime_layer(Bytecode USES Memory Summary)
runtime_layer(Residency USES Bytecode)
runtime_layer(Launch USES Residency Footprint)
runtime_layer(Profile USES Drivers)
runtime_layer(Verify USES Launch)
runtime_layer(Plan USES Verify Profile)
runtime_layer(Entry USES Plan)

target_link_libraries(TornadoRuntimeSupport PUBLIC
  Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(TornadoRuntimeDrivers SYSTEM PRIVATE
  ${TORNADO_OPENCL_INCLUDE_DIR})
set_source_files_properties(Launch/KernelCache.cpp PROPERTIES
  COMPILE_DEFINITIONS TORNADO_RELEASE="${PROJECT_VERSION}")
target_link_libraries(TornadoRuntimeProfile PRIVATE
  nlohmann_json::nlohmann_json)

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
