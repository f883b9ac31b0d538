configure_file(Version.cpp.in Version.cpp @ONLY)
target_sources(Warpfold PRIVATE
  Compiler.cpp DeviceChoice.cpp Diagnostics.cpp Emit.cpp HostPlan.cpp OptDriver.cpp Pipeline.cpp
  Registration.cpp Screen.cpp Source.cpp Tuning.cpp ${CMAKE_CURRENT_BINARY_DIR}/Version.cpp)
target_link_libraries(Warpfold PRIVATE MLIROptLib MLIRFuncInlinerExtension MLIRGPUDialect
                      MLIRLinalgDialect MLIRVectorDialect MLIRControlFlowDialect MLIRUBDialect
                      MLIRMLProgramDialect)
