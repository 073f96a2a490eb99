include_guard(GLOBAL)

# tornado_add_sources_built_by(<target> COMPILER <word>... SOURCES <file>...
#                              [FLAGS <flag>...] [DEPENDS <target>...]
#                              [WHOLE_PROGRAM])
#
# Adds C++ sources that a given Clang compiles, since CMake has one compiler per
# language. They get the target's include folders and definitions, but none of
# its options. Call it once per target, in the folder that defines the target.
# With WHOLE_PROGRAM, tornado-cc links the sources into one object first.
function(tornado_add_sources_built_by target)
  cmake_parse_arguments(PARSE_ARGV 1 arg WHOLE_PROGRAM ""
    "COMPILER;SOURCES;FLAGS;DEPENDS")
  if(arg_WHOLE_PROGRAM)
    list(APPEND arg_COMPILER --whole-program)
  endif()
  set(objects)
  set(includes $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  set(definitions $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)

  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}
      OUTPUT_VARIABLE name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.objects/${name}.o)
    cmake_path(GET object PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${object}
      COMMAND ${arg_COMPILER} ${arg_FLAGS} -std=c++20 -fPIC -Wall -Wextra
        -Wno-missing-field-initializers $<$<BOOL:${TORNADO_WERROR}>:-Werror>
        "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
        "$<$<BOOL:$<JOIN:${definitions},>>:-D$<JOIN:${definitions},;-D>>"
        -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} ${arg_DEPENDS}
      DEPFILE ${object}.d
      COMMENT "Building CXX object ${name}.o"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  if(arg_WHOLE_PROGRAM)
    set(whole ${CMAKE_CURRENT_BINARY_DIR}/${target}.objects/whole.o)
    add_custom_command(OUTPUT ${whole}
      COMMAND ${arg_COMPILER} -r ${objects} -o ${whole}
      DEPENDS ${objects} VERBATIM)
    set(objects ${whole})
  endif()
  target_sources(${target} PRIVATE ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)

  # Never built: it gives the sources their entries in compile_commands.json.
  set(lint ${target}-lint)
  add_library(${lint} OBJECT EXCLUDE_FROM_ALL ${arg_SOURCES})
  tornado_target_defaults(${lint})
  target_include_directories(${lint} PRIVATE ${includes})
  target_compile_definitions(${lint} PRIVATE ${definitions})
  target_compile_options(${lint} PRIVATE ${arg_FLAGS} -Wno-unknown-attributes)
endfunction()

# tornado_add_annotated_sources(<target> <file>... [WHOLE_PROGRAM])
#
# Adds sources that this build's tornado-cc compiles, and links the runtime.
function(tornado_add_annotated_sources target)
  tornado_add_sources_built_by(${target}
    COMPILER $<TARGET_FILE:tornado-cc>
    SOURCES ${ARGN}
    FLAGS -O2
    DEPENDS tornado-cc)
  target_link_libraries(${target} PRIVATE TornadoRuntime)
endfunction()
