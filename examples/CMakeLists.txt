include(${PROJECT_SOURCE_DIR}/cmake/AnnotatedSources.cmake)

find_path(TORNADO_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
find_library(TORNADO_STB_LIBRARY stb REQUIRED)

add_executable(blur blur/Main.cpp blur/Picture.cpp)
tornado_target_defaults(blur)
tornado_add_annotated_sources(blur blur/Blur.cpp)
target_include_directories(blur PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(blur SYSTEM PRIVATE ${TORNADO_STB_INCLUDE_DIR})
target_link_libraries(blur PRIVATE ${TORNADO_STB_LIBRARY})
