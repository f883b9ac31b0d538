target_sources(Warpfold PRIVATE Attributes.cpp Dialect.cpp Ops.cpp TensorOps.cpp)
target_link_libraries(Warpfold PRIVATE MLIRIR MLIRLLVMDialect MLIRDialectUtils
                      MLIRDestinationStyleOpInterface)
