# A project of its own, which 'pip install .' builds against an installed Tornado.
cmake_minimum_required(VERSION 3.20)
project(TornadoExample CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Tornado REQUIRED)

nanobind_add_module(tornado_example NOMINSIZE Module.cpp)
tornado_target_sources(tornado_example PRIVATE Loops.cpp)
set_target_properties(tornado_example PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tornado_example LIBRARY DESTINATION .)
