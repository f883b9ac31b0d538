# Defines Warpfold::Runtime and, if it was installed, Warpfold::Compiler.
include(${CMAKE_CURRENT_LIST_DIR}/WarpfoldRuntime.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/WarpfoldCompiler.cmake OPTIONAL)
