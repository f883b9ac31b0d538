target_sources(Warpfold PRIVATE AmdOps.cpp ExpandArithmetic.cpp LowerToLLVM.cpp MathFunctions.cpp
               NvidiaOps.cpp SmallFloats.cpp)
target_link_libraries(Warpfold PRIVATE MLIRArithToLLVM MLIRArithTransforms MLIRControlFlowToLLVM
                      MLIRMathToLLVM MLIRNVVMDialect MLIRROCDLDialect MLIRSCFToControlFlow
                      MLIRUBToLLVM MLIRVectorToLLVM)
