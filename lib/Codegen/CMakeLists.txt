target_sources(Warpfold PRIVATE Codegen.cpp Cubin.cpp DotProducts.cpp Host.cpp Hsaco.cpp MathLibrary.cpp
               NarrowStores.cpp Optimize.cpp)
target_link_libraries(Warpfold PRIVATE MLIRLLVMToLLVMIRTranslation MLIRNVVMToLLVMIRTranslation
                      MLIRROCDLToLLVMIRTranslation)

# The math library is the scalar functions of libclc, whose build for bare NVPTX is plain LLVM IR
# that serves every target.
find_file(WARPFOLD_LIBCLC nvptx64--.bc HINTS ${LLVM_INSTALL_PREFIX}
          PATHS /usr PATH_SUFFIXES lib/clc share/clc lib64/clc REQUIRED)
set(unary "a?(sin|cos|tan)h?|cbrt|erfc?|exp|exp2|expm1|log|log10|log1p|log2")
set(math_library ${CMAKE_CURRENT_BINARY_DIR}/MathLibrary.bc)
add_custom_command(OUTPUT ${math_library}
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-extract "--rfunc=^_Z[0-9](${unary})[fd]$"
          "--rfunc=^_Z[0-9](atan2|fmod|pow)(ff|dd)$" --rglob=.* --recursive ${WARPFOLD_LIBCLC}
          -o ${math_library}
  DEPENDS ${WARPFOLD_LIBCLC} VERBATIM)
add_custom_target(WarpfoldMathLibrary DEPENDS ${math_library})
add_dependencies(Warpfold WarpfoldMathLibrary)
set_source_files_properties(MathLibrary.cpp TARGET_DIRECTORY Warpfold PROPERTIES
  OBJECT_DEPENDS ${math_library} COMPILE_DEFINITIONS WARPFOLD_MATH_LIBRARY="${math_library}")

# lld is linked in to make code objects. It would start every back end, which doubles the library,
# and reset LLVM's options while other threads compile, so those calls go to an empty function.
find_library(WARPFOLD_LLD_ELF liblldELF.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
find_library(WARPFOLD_LLD_COMMON liblldCommon.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
target_link_libraries(Warpfold PRIVATE ${WARPFOLD_LLD_ELF} ${WARPFOLD_LLD_COMMON} LLVMLTO LLVMDTLTO
                      LLVMOption)
# Debian's link-time optimizer names Polly, which is a separate package and is never reached.
set_property(TARGET LLVMExtensions PROPERTY INTERFACE_LINK_LIBRARIES LLVMSupport)
set(skipped _ZN4llvm2cl25ResetAllOptionOccurrencesEv _Z18getPollyPluginInfov)
foreach(back_end IN LISTS LLVM_TARGETS_TO_BUILD)
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    if(NOT back_end MATCHES "^(AMDGPU|NVPTX|${LLVM_NATIVE_ARCH})$")
      list(APPEND skipped LLVMInitialize${back_end}${part})
    endif()
  endforeach()
endforeach()
list(TRANSFORM skipped REPLACE ".+" "-Wl,--wrap=\\0,--defsym=__wrap_\\0=warpfoldDoNothing\n")
string(JOIN "" skipped ${skipped})
file(CONFIGURE OUTPUT SkippedCalls.rsp CONTENT "${skipped}")
target_link_options(Warpfold PRIVATE @${CMAKE_CURRENT_BINARY_DIR}/SkippedCalls.rsp)
