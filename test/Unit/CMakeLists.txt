find_package(GTest REQUIRED)

# warpfold_unit_test(<Name> <library>...) builds <Name>.cpp into build/test/Unit/<Name>.
# These go into the bundle too, so a test that needs a GPU belongs here and skips without one.
function(warpfold_unit_test name)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${name} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE WARPFOLD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O0>)
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

warpfold_unit_test(TargetTest Warpfold LLVMSupport)
warpfold_unit_test(ReferenceTest Warpfold)
warpfold_unit_test(DeviceOpsTest Warpfold LLVMSupport)
warpfold_unit_test(SimulatorTest Warpfold LLVMSupport)
warpfold_unit_test(FormatsTest Warpfold)
warpfold_unit_test(HostTensorTest WarpfoldRuntime LLVMSupport)
warpfold_unit_test(DeviceTest Warpfold)
warpfold_unit_test(MathTest Warpfold LLVMSupport)
