target_sources(Warpfold PRIVATE Registration.cpp)
target_link_libraries(Warpfold PRIVATE MLIROptLib MLIRFuncInlinerExtension MLIRGPUDialect
                      MLIRLinalgDialect MLIRVectorDialect MLIRControlFlowDialect MLIRUBDialect)
