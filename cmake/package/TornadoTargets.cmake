# What a project that uses Tornado gets, from find_package or FetchContent.
cmake_policy(VERSION 3.20...3.25)

# Defines the targets of the Tornado under `prefix`. ARGN may be GLOBAL.
function(tornado_import prefix abi has_compiler openmp_library)
  file(REAL_PATH "${prefix}" prefix)
  add_library(Tornado::Runtime SHARED IMPORTED ${ARGN})
  set_target_properties(Tornado::Runtime PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/libtornado.so.${abi}"
    IMPORTED_SONAME libtornado.so.${abi}
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")
  if(has_compiler)
    add_executable(Tornado::Compiler IMPORTED ${ARGN})
    set_target_properties(Tornado::Compiler PROPERTIES
      IMPORTED_LOCATION "${prefix}/bin/tornado-cc"
      TORNADO_OPENMP_LIBRARY "${openmp_library}")
  endif()
endfunction()

# tornado_target_sources(<target> [PRIVATE] <file>... [OPTIONS <flag>...])
#
# Adds sources that tornado-cc builds, and links the runtime. CMake writes the
# usual command for each, and route.sh changes the compiler in it. So they get
# exactly the target's flags, and their headers are tracked as any file's are.
function(tornado_target_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PRIVATE;OPTIONS")
  set(sources ${arg_UNPARSED_ARGUMENTS} ${arg_PRIVATE})
  if(NOT TARGET Tornado::Compiler)
    message(FATAL_ERROR "tornado_target_sources needs tornado-cc, but this "
      "Tornado was built with TORNADO_BUILD_COMPILER=OFF")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "tornado_target_sources: '${target}' is not a target")
  elseif(NOT sources OR sources MATCHES "(^|;)(PUBLIC|INTERFACE)(;|$)"
      OR sources MATCHES "[$]<")
    message(FATAL_ERROR "tornado_target_sources(${target} ${sources}): write "
      "PRIVATE and then plain file names")
  elseif(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "tornado_target_sources needs Make or Ninja")
  endif()

  # A change of options changes the mark, and so rebuilds the files.
  string(MD5 hash "${target};${arg_OPTIONS}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(mark TORNADO_ROUTE_${hash})
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    target_sources(${target} PRIVATE "${source}")
    set_property(TARGET ${target} APPEND PROPERTY ${mark} "${source}")
  endforeach()

  get_target_property(routes ${target} TORNADO_ROUTES)
  set_property(TARGET ${target} APPEND PROPERTY TORNADO_ROUTES
    ${mark} ${arg_OPTIONS})
  if(NOT routes)
    add_dependencies(${target} Tornado::Compiler)
    _tornado_link(${target} Tornado::Runtime)
    get_target_property(compiler Tornado::Compiler IMPORTED_LOCATION)
    get_target_property(openmp Tornado::Compiler TORNADO_OPENMP_LIBRARY)
    # Clang's OpenMP code needs LLVM's library, which serves g++'s code too.
    if(openmp)
      _tornado_link(${target} "-Wl,--push-state,--as-needed,${openmp},--pop-state")
    endif()
    cmake_language(EVAL CODE "cmake_language(DEFER
      DIRECTORY [[${CMAKE_SOURCE_DIR}]]
      CALL _tornado_route [[${target}]] [[${compiler}]])")
  endif()
endfunction()

# Comes before the target's other libraries. target_link_libraries would fail
# if the project uses its other signature.
function(_tornado_link target library)
  get_property(others TARGET ${target} PROPERTY LINK_LIBRARIES)
  set_property(TARGET ${target} PROPERTY LINK_LIBRARIES "${library}" ${others})
  get_target_property(type ${target} TYPE)
  if(type MATCHES "STATIC|OBJECT")
    string(REPLACE "," "$<COMMA>" library "${library}")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      "$<LINK_ONLY:${library}>")
  endif()
endfunction()

# Runs last, when the project has set its own launchers and source properties.
function(_tornado_route target compiler)
  get_target_property(routes ${target} TORNADO_ROUTES)
  foreach(mark IN LISTS routes)
    if(NOT mark MATCHES "^TORNADO_ROUTE_")
      continue()
    endif()
    get_target_property(sources ${target} ${mark})
    set(scope SOURCE ${sources} TARGET_DIRECTORY ${target})
    set_property(${scope} APPEND PROPERTY COMPILE_DEFINITIONS ${mark})
    set_property(${scope} APPEND PROPERTY OBJECT_DEPENDS "${compiler}")
    set_property(${scope} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    set_property(${scope} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    set_property(${scope} PROPERTY CXX_SCAN_FOR_MODULES OFF)
  endforeach()

  foreach(language C CXX)
    get_property(own TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    # With CXX="ccache g++", CMake takes ccache for the compiler.
    string(REGEX REPLACE " -.*" "" named " ${CMAKE_${language}_COMPILER_ARG1}")
    separate_arguments(named UNIX_COMMAND "${named}")
    set(launchers ${own} ${named})
    list(LENGTH launchers count)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
      sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/route.sh" "${compiler}" ${count}
      ${routes} -- ${own})
  endforeach()
endfunction()
