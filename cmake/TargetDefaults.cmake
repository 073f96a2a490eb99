option(TORNADO_WERROR "Treat Clang's warnings as errors" ON)
set(TORNADO_SANITIZE "" CACHE STRING
  "Sanitizers to build with, such as address,undefined or thread")

# The language level, warnings and output folders of every target.
function(tornado_target_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<AND:$<BOOL:${TORNADO_WERROR}>,$<CXX_COMPILER_ID:Clang>>:-Werror>)
  if(TORNADO_SANITIZE)
    target_compile_options(${target} PRIVATE
      -g1 -fsanitize=${TORNADO_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${TORNADO_SANITIZE})
  endif()
endfunction()

# Writes `file` as a C++ raw string literal, for #include, to `output`.
function(tornado_embed_text file output)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${output} @ONLY
    CONTENT "R\"embedded(@text@)embedded\"\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
