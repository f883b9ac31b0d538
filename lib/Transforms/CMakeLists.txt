target_sources(Warpfold PRIVATE
  CleanUp.cpp Memrefs.cpp Normalize.cpp Scalars.cpp Signless.cpp Supported.cpp
  FormKernels/TensorBuffer.cpp FormKernels/InlineScalars.cpp FormKernels/Inliner.cpp
  FormKernels/FormKernels.cpp FormKernels/FormScan.cpp FormKernels/FormSort.cpp
  FormKernels/Sizes.cpp FormKernels/Stored.cpp
  SplitFolds/Selection.cpp SplitFolds/SelectionRule.cpp SplitFolds/SplitFolds.cpp SplitFolds/Update.cpp
  FuseKernels/Domain.cpp FuseKernels/FuseKernels.cpp)
target_link_libraries(Warpfold PRIVATE MLIRAnalysis MLIRArithUtils MLIRLinalgDialect MLIRTransforms)
