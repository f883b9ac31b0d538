target_sources(Warpfold PRIVATE Bufferize.cpp Compare.cpp ErrorModel.cpp LowerToLLVM.cpp
               Reference.cpp RowOps.cpp TrackErrors.cpp)
target_link_libraries(Warpfold PRIVATE
  MLIRAffineToStandard MLIRArithToLLVM MLIRArithTransforms MLIRBufferizationTransforms
  MLIRControlFlowToLLVM MLIRExecutionEngine MLIRFuncToLLVM MLIRIndexToLLVM MLIRLinalgTransforms
  MLIRMathToFuncs MLIRMathToLLVM MLIRMathToLibm MLIRMathTransforms MLIRMemRefToLLVM
  MLIRMemRefTransforms MLIRReconcileUnrealizedCasts MLIRSCFToControlFlow MLIRSCFTransforms
  MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms MLIRUBToLLVM
  MLIRBuiltinToLLVMIRTranslation MLIRExecutionEngineUtils MLIRLLVMToLLVMIRTranslation
  LLVMPerfJITEvents)
