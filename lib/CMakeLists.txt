# The compiler, with MLIR and LLVM linked in once. Each folder adds its own sources and libraries.
add_library(Warpfold SHARED)
add_dependencies(Warpfold WarpfoldGenerated)
target_include_directories(Warpfold SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}
                           ${PROJECT_BINARY_DIR}/include)
target_precompile_headers(Warpfold PRIVATE Precompiled.h)
# Nearly all compile time is spent inside MLIR and LLVM, so our own code builds at the quick -O1.
target_compile_options(Warpfold PRIVATE $<$<CONFIG:Release>:-O1> -fvisibility-inlines-hidden
                       "SHELL:-Xclang -fno-pch-timestamp")
# Hiding LLVM lets the linker drop what is unused, and keeps it apart from another LLVM in the
# same process, such as Triton's.
target_link_options(Warpfold PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map
                    LINKER:-z,defs LINKER:-Bsymbolic)

add_subdirectory(Analysis)
add_subdirectory(Codegen)
add_subdirectory(Compiler)
add_subdirectory(Conversion)
add_subdirectory(Dialect)
add_subdirectory(Runtime)
add_subdirectory(Reference)
add_subdirectory(Simulator)
add_subdirectory(Distribute)
add_subdirectory(Schedule)
add_subdirectory(Target)
add_subdirectory(Transforms)
