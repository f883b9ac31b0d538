# warpfold_tablegen(<.td file> <output> <mlir-tblgen flags>...), with paths relative to this folder.
function(warpfold_tablegen source output)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${output})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source} DEPFILE ${path}.d VERBATIM)
  set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

warpfold_tablegen(Dialect/Ops.td Dialect/Dialect.h.inc -gen-dialect-decls -dialect=warpfold)
warpfold_tablegen(Dialect/Ops.td Dialect/Dialect.cpp.inc -gen-dialect-defs -dialect=warpfold)
warpfold_tablegen(Dialect/Attributes.td Dialect/Attributes.h.inc -gen-attrdef-decls)
warpfold_tablegen(Dialect/Attributes.td Dialect/Attributes.cpp.inc -gen-attrdef-defs)
warpfold_tablegen(Dialect/Ops.td Dialect/Ops.h.inc -gen-op-decls)
warpfold_tablegen(Dialect/Ops.td Dialect/Ops.cpp.inc -gen-op-defs)
warpfold_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Transforms)
warpfold_tablegen(Conversion/Passes.td Conversion/Passes.h.inc -gen-pass-decls -name Lowering)
warpfold_tablegen(Dialect/Ops.td Dialect/Dialect.md -gen-dialect-doc -dialect=warpfold)
warpfold_tablegen(Transforms/Passes.td Transforms/Passes.md -gen-pass-doc)
warpfold_tablegen(Conversion/Passes.td Conversion/Passes.md -gen-pass-doc)
add_custom_target(WarpfoldGenerated DEPENDS ${generated})
