include(${PROJECT_SOURCE_DIR}/cmake/AnnotatedSources.cmake)

find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(TornadoPictures REQUIRED IMPORTED_TARGET
  libpng libjpeg libexif lcms2)

add_library(TornadoExamplesCommon STATIC
  common/Codecs.cpp common/Files.cpp common/Picture.cpp)
tornado_target_defaults(TornadoExamplesCommon)
target_include_directories(TornadoExamplesCommon PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(TornadoExamplesCommon
  PUBLIC CLI11::CLI11 PRIVATE PkgConfig::TornadoPictures)

add_executable(blur blur/Main.cpp)
tornado_target_defaults(blur)
tornado_add_annotated_sources(blur blur/Blur.cpp)
target_link_libraries(blur PRIVATE TornadoExamplesCommon)

add_executable(path-tracer path-tracer/Main.cpp)
tornado_target_defaults(path-tracer)
tornado_add_annotated_sources(path-tracer path-tracer/Materials.cpp
  path-tracer/Renderer.cpp path-tracer/Scene.cpp path-tracer/Shapes.cpp
  WHOLE_PROGRAM)
target_link_libraries(path-tracer PRIVATE TornadoExamplesCommon)

add_library(TornadoHeat STATIC heat/Plate.cpp heat/Settings.cpp)
tornado_target_defaults(TornadoHeat)
tornado_add_annotated_sources(TornadoHeat heat/Heat.cpp)
target_link_libraries(TornadoHeat PUBLIC TornadoExamplesCommon)

add_executable(heat heat/Main.cpp)
tornado_target_defaults(heat)
target_link_libraries(heat PRIVATE TornadoHeat)

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  # Its time loop has no attribute, but must be tornado-cc's to keep data held.
  add_executable(heat-mpi)
  tornado_add_annotated_sources(heat-mpi heat/MpiMain.cpp)
  target_compile_definitions(heat-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(heat-mpi PRIVATE TornadoHeat MPI::MPI_C)
  target_link_libraries(heat-mpi-lint PRIVATE MPI::MPI_C)
else()
  message(STATUS "heat-mpi is left out: it needs libopenmpi-dev")
endif()

add_subdirectory(llama)
