# Loads and launches compiled programs. It links no LLVM, and finds the GPU's driver at run time.
add_library(WarpfoldRuntime SHARED
  CApi.cpp CudaDevice.cpp Device.cpp ElementType.cpp Error.cpp Executable.cpp Explain.cpp Expression.cpp
  Files.cpp GpuDevice.cpp HipDevice.cpp HostTensor.cpp Invocation.cpp Npy.cpp Plan.cpp
  ProgramFile.cpp Shape.cpp Validate.cpp VendorLibrary.cpp)
target_compile_options(WarpfoldRuntime PRIVATE $<$<CONFIG:Release>:-O2> -fvisibility-inlines-hidden)
target_link_options(WarpfoldRuntime PRIVATE LINKER:-z,defs,-Bsymbolic-functions,--exclude-libs,ALL)
target_link_libraries(WarpfoldRuntime PRIVATE -l:libz.a ${CMAKE_DL_LIBS})
target_link_libraries(Warpfold PUBLIC WarpfoldRuntime)
