include(${PROJECT_SOURCE_DIR}/cmake/AnnotatedSources.cmake)

set(includes ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples)

add_executable(tornado-bench
  Benchmarks.cpp Contenders.cpp Main.cpp Opaque.cpp Report.cpp Torch.cpp
  Trial.cpp Rows/Grids.cpp Rows/Heat.cpp Rows/Host.cpp Rows/Launches.cpp
  Rows/Products.cpp Rows/Transfers.cpp Rows/Vectors.cpp)
tornado_target_defaults(tornado-bench)
tornado_add_annotated_sources(tornado-bench
  Ours.cpp Rows/Plans.cpp Scan.cpp TinyLoop.cpp
  ${PROJECT_SOURCE_DIR}/examples/heat/Heat.cpp)
tornado_embed_text(${CMAKE_CURRENT_SOURCE_DIR}/Peers/softmax.py
  ${CMAKE_CURRENT_BINARY_DIR}/softmax.py.inc)
target_include_directories(tornado-bench PRIVATE
  ${includes} ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/runtime)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
target_link_libraries(tornado-bench PRIVATE
  CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

# One source, built by each side's compiler. Without the alignment, where the
# linker happens to put a short loop changes its time by a quarter.
function(tornado_add_host_loops side)
  set(target TornadoBenchHostLoops-${side})
  add_library(${target} STATIC)
  tornado_target_defaults(${target})
  target_compile_definitions(${target} PRIVATE TORNADO_BENCH_SIDE=${side})
  tornado_add_sources_built_by(${target} ${ARGN}
    SOURCES HostLoops.cpp
    FLAGS -O2 -falign-loops=64 -Wno-unknown-attributes)
  target_link_libraries(${target} PRIVATE TornadoRuntime)
  target_link_libraries(tornado-bench PRIVATE ${target})
endfunction()

tornado_add_host_loops(ours
  COMPILER $<TARGET_FILE:tornado-cc>
  DEPENDS tornado-cc)
tornado_add_host_loops(peer COMPILER ${TORNADO_CLANG} --driver-mode=g++)

# A peer is a module, so that tornado-bench starts without the peer's libraries.
function(tornado_add_peer target)
  add_library(${target} MODULE ${ARGN})
  tornado_target_defaults(${target})
  target_include_directories(${target} PRIVATE ${includes})
  add_dependencies(tornado-bench ${target})
endfunction()

set(TORNADO_BENCH_CPU native CACHE STRING
  "The -march of the machine on which the OpenMP peers will run")
if(TORNADO_OPENMP_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  tornado_add_peer(TornadoBenchOpenMP)
  # A loop that is marked but stays scalar is a warning, and so an error.
  set(openMpFlags
    -O3 -march=${TORNADO_BENCH_CPU} -fopenmp -fveclib=libmvec -fno-math-errno)
  tornado_add_sources_built_by(TornadoBenchOpenMP
    COMPILER ${TORNADO_CLANG} --driver-mode=g++
    SOURCES Peers/OpenMP.cpp
    FLAGS ${openMpFlags})
  target_link_libraries(TornadoBenchOpenMP PRIVATE
    ${TORNADO_OPENMP_LIBRARY} mvec)
else()
  message(STATUS
    "tornado-bench has no peers on a CPU: they need x86-64 and libomp-22-dev")
endif()

find_package(CUDAToolkit 12 QUIET)
# nvcc does not accept Clang 22 as its host compiler.
find_program(TORNADO_CUDA_HOST_COMPILER g++)
if(CUDAToolkit_FOUND AND TARGET CUDA::cublas AND TARGET CUDA::cusparse
    AND TORNADO_CUDA_HOST_COMPILER)
  tornado_add_peer(TornadoBenchCuda Peers/Cuda.cpp Peers/CudaLoops.cpp)
  # Enabling the CUDA language would slow every configure, and would put nvcc's
  # flags, which clang-tidy rejects, in compile_commands.json.
  foreach(name Cub CudaKernels LoopKernels)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE}
        -ccbin ${TORNADO_CUDA_HOST_COMPILER}
        -O2 -std=c++20 -Xcompiler=-fPIC,-Wall,-Wextra
        $<$<BOOL:${TORNADO_WERROR}>:-Werror=all-warnings>
        -gencode=arch=compute_75,code=compute_75
        -gencode=arch=compute_90,code=sm_90
        -MD -MF ${object}.d
        -c ${CMAKE_CURRENT_SOURCE_DIR}/Peers/${name}.cu -o ${object}
      DEPENDS Peers/${name}.cu
      DEPFILE ${object}.d
      COMMENT "Building CUDA object benchmarks/Peers/${name}.cu.o"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(TornadoBenchCuda PRIVATE ${object})
  endforeach()
  target_link_libraries(TornadoBenchCuda PRIVATE
    CUDA::cudart_static CUDA::cublas CUDA::cusparse ${CMAKE_DL_LIBS})
else()
  message(STATUS
    "tornado-bench has no peers on a GPU: they need the CUDA Toolkit and g++")
endif()

add_subdirectory(everyday)
add_subdirectory(costs)
