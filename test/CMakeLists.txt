# `ctest` runs the lit tests and the unit tests; `ninja check-lit` only the former.
find_program(WARPFOLD_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

set(run_lit ${WARPFOLD_LIT} --succinct --verbose --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME lit COMMAND ${run_lit})
add_custom_target(check-lit COMMAND ${run_lit} USES_TERMINAL)

add_library(FakeBlas MODULE Bench/Inputs/FakeBlas.cpp)
set_target_properties(FakeBlas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(FakeBlas PRIVATE WarpfoldRuntime)

add_subdirectory(Unit)
add_subdirectory(Runtime)
add_subdirectory(Fuzz)
