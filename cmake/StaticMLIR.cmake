# Debian's MLIR archives name the shared libLLVM and libMLIR as dependencies. Pointing them at
# LLVM's archives instead gives a compiler that runs on machines with no LLVM installed.
llvm_map_components_to_libnames(llvm_archives
  passes linker irreader bitwriter frontendopenmp orcjit orcdebugging
  nvptxcodegen amdgpucodegen amdgpuasmparser nativecodegen native)
add_library(WarpfoldStaticLLVM INTERFACE)
target_link_libraries(WarpfoldStaticLLVM INTERFACE ${llvm_archives})

foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(needs ${library} INTERFACE_LINK_LIBRARIES)
  if(needs)
    list(FILTER needs EXCLUDE REGEX "^(.<LINK_ONLY:)?MLIR>?$")
    list(TRANSFORM needs REPLACE "^(.<LINK_ONLY:)?LLVM>?$" WarpfoldStaticLLVM)
    set_property(TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES ${needs})
  endif()
endforeach()

# Leaves out z3, and takes the compression libraries statically.
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES
  LLVMDemangle -l:libz.a -l:libzstd.a rt dl m)
