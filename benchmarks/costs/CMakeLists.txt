add_executable(tornado-costs ../Opaque.cpp)
tornado_target_defaults(tornado-costs)
tornado_add_annotated_sources(tornado-costs Costs.cpp)
