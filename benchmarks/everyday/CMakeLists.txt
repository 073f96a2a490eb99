add_library(TornadoEverydayHost OBJECT Main.cpp Trial.cpp)
tornado_target_defaults(TornadoEverydayHost)
target_include_directories(TornadoEverydayHost PRIVATE ${includes})
target_link_libraries(TornadoEverydayHost
  PUBLIC TornadoRuntime Threads::Threads PRIVATE CLI11::CLI11)

add_executable(tornado-everyday)
tornado_add_annotated_sources(tornado-everyday Cases.cpp FieldCases.cpp)
target_link_libraries(tornado-everyday PRIVATE TornadoEverydayHost)

if(TARGET TornadoBenchOpenMP)
  add_executable(everyday-openmp)
  tornado_add_sources_built_by(everyday-openmp
    COMPILER ${TORNADO_CLANG} --driver-mode=g++
    SOURCES Cases.cpp
    FLAGS ${openMpFlags})
  target_link_libraries(everyday-openmp PRIVATE
    TornadoEverydayHost ${TORNADO_OPENMP_LIBRARY} mvec)
endif()

# The same program with the attribute ignored, which tests compare it with.
if(TORNADO_BUILD_TESTS)
  add_executable(everyday-sequential Cases.cpp FieldCases.cpp)
  tornado_target_defaults(everyday-sequential)
  target_compile_options(everyday-sequential PRIVATE -Wno-attributes -O1)
  target_link_libraries(everyday-sequential PRIVATE TornadoEverydayHost)
endif()
