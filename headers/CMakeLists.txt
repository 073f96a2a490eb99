# What tornado-cc puts on the include path for --openmp-loops, --openacc-loops
# and --stdpar.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  openacc/* openmp/* stdpar/*)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/tornado/${header} COPYONLY)
endforeach()
install(DIRECTORY openacc openmp stdpar DESTINATION include/tornado)
