include(${PROJECT_SOURCE_DIR}/cmake/AnnotatedSources.cmake)

find_path(TORNADO_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(TORNADO_STB_LIBRARY stb REQUIRED)

add_library(TornadoExamplesCommon STATIC common/Picture.cpp)
tornado_target_defaults(TornadoExamplesCommon)
target_include_directories(TornadoExamplesCommon PUBLIC
  ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(TornadoExamplesCommon SYSTEM PRIVATE
  ${TORNADO_STB_INCLUDE_DIR})
target_link_libraries(TornadoExamplesCommon PRIVATE ${TORNADO_STB_LIBRARY})

add_executable(blur blur/Main.cpp)
tornado_target_defaults(blur)
tornado_add_annotated_sources(blur blur/Blur.cpp)
target_include_directories(blur PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(blur PRIVATE TornadoExamplesCommon)

add_executable(heat heat/Main.cpp heat/Plate.cpp)
tornado_target_defaults(heat)
tornado_add_annotated_sources(heat heat/Heat.cpp)
target_link_libraries(heat PRIVATE TornadoExamplesCommon)

add_subdirectory(llama)
