set(includes -I${MLIR_INCLUDE_DIRS} -I${PROJECT_SOURCE_DIR}/include)

set(LLVM_TARGET_DEFINITIONS Dialect/TornadoOps.td)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Dialect
  ${CMAKE_CURRENT_BINARY_DIR}/Transforms)
mlir_tablegen(Dialect/TornadoDialect.h.inc -gen-dialect-decls ${includes})
mlir_tablegen(Dialect/TornadoDialect.cpp.inc -gen-dialect-defs ${includes})
mlir_tablegen(Dialect/TornadoEnums.h.inc -gen-enum-decls ${includes})
mlir_tablegen(Dialect/TornadoEnums.cpp.inc -gen-enum-defs ${includes})
mlir_tablegen(Dialect/TornadoTypes.h.inc -gen-typedef-decls ${includes})
mlir_tablegen(Dialect/TornadoTypes.cpp.inc -gen-typedef-defs ${includes})
mlir_tablegen(Dialect/TornadoOps.h.inc -gen-op-decls ${includes})
mlir_tablegen(Dialect/TornadoOps.cpp.inc -gen-op-defs ${includes})

set(LLVM_TARGET_DEFINITIONS Transforms/Passes.td)
mlir_tablegen(Transforms/Passes.h.inc -gen-pass-decls -name Tornado ${includes})

add_custom_target(TornadoIncGen DEPENDS ${TABLEGEN_OUTPUT})
