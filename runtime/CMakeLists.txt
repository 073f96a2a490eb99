find_package(Threads REQUIRED)
find_path(TORNADO_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

set(sources
  Bytecode/DeviceLog.cpp
  Bytecode/Encoding.cpp
  Bytecode/Interpreter.cpp
  Bytecode/Verifier.cpp
  Drivers/CUDA/Api.cpp
  Drivers/CUDA/CudaDevice.cpp
  Drivers/Host/Fallback.cpp
  Drivers/Host/Process.cpp
  Drivers/OpenCL/Api.cpp
  Drivers/OpenCL/OpenCLDevice.cpp
  Drivers/Registry.cpp
  Footprint/Bounds.cpp
  Footprint/Dependences.cpp
  Footprint/Footprint.cpp
  Footprint/Inspector.cpp
  Footprint/Lattice.cpp
  Graph/BytecodeCompiler.cpp
  Graph/KernelCache.cpp
  Graph/Launch.cpp
  Graph/LaunchRecord.cpp
  Graph/Plan.cpp
  Graph/Scheduler.cpp
  Memory/BufferPool.cpp
  Memory/Layout.cpp
  Memory/Transfer.cpp
  Residency/Holdings.cpp
  Residency/MirrorTable.cpp
  Support/Failure.cpp
  Support/Options.cpp
  Support/Range.cpp
  Support/RangeSet.cpp)

# Unit tests link the objects, since the library hides its internals.
add_library(TornadoRuntimeObjects OBJECT ${sources})
tornado_target_defaults(TornadoRuntimeObjects)
set_target_properties(TornadoRuntimeObjects PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(TornadoRuntimeObjects PUBLIC . include)
target_include_directories(TornadoRuntimeObjects SYSTEM PRIVATE
  ${TORNADO_OPENCL_INCLUDE_DIR})
target_link_libraries(TornadoRuntimeObjects PUBLIC
  Threads::Threads ${CMAKE_DL_LIBS})

add_library(TornadoRuntime SHARED)
target_link_libraries(TornadoRuntime PRIVATE TornadoRuntimeObjects)
target_include_directories(TornadoRuntime PUBLIC include)
# Drivers and exit handlers outlive a dlclose of the library that loaded this.
target_link_options(TornadoRuntime PRIVATE LINKER:-z,nodelete)
set_target_properties(TornadoRuntime PROPERTIES OUTPUT_NAME tornado SOVERSION 1)

foreach(header Abi.h DataRegion.h Tornado.h)
  configure_file(include/tornado/${header}
    ${PROJECT_BINARY_DIR}/include/tornado/${header} COPYONLY)
endforeach()
