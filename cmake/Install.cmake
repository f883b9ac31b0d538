# `cmake --install build` gives the tools, and a package for `find_package(Warpfold)` with the
# targets Warpfold::Runtime and Warpfold::Compiler. `--component Runtime` leaves out all of LLVM.
include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/Warpfold)
set(tools warpfold-opt warpfold-compile warpfold-run)
set_target_properties(WarpfoldRuntime PROPERTIES EXPORT_NAME Runtime)
set_target_properties(Warpfold PROPERTIES EXPORT_NAME Compiler)
set_target_properties(Warpfold ${tools} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../lib")
target_compile_features(WarpfoldRuntime INTERFACE cxx_std_20)

install(TARGETS WarpfoldRuntime EXPORT WarpfoldRuntime
        LIBRARY DESTINATION lib COMPONENT Runtime INCLUDES DESTINATION include)
install(DIRECTORY include/warpfold-c DESTINATION include COMPONENT Runtime)
install(DIRECTORY include/warpfold/Runtime DESTINATION include/warpfold COMPONENT Runtime)
install(EXPORT WarpfoldRuntime NAMESPACE Warpfold:: DESTINATION ${package_dir} COMPONENT Runtime)
write_basic_package_version_file(WarpfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/WarpfoldConfig.cmake ${PROJECT_BINARY_DIR}/WarpfoldConfigVersion.cmake
        DESTINATION ${package_dir} COMPONENT Runtime)

# The library hides its MLIR, so only the headers that are free of it are installed.
install(TARGETS Warpfold EXPORT WarpfoldCompiler LIBRARY DESTINATION lib COMPONENT Compiler)
install(TARGETS ${tools} RUNTIME DESTINATION bin COMPONENT Compiler)
foreach(header Compiler/Candidates.h Compiler/Compiler.h Compiler/DeviceChoice.h Compiler/Tuning.h
               Reference/Reference.h Simulator/Simulator.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES include/warpfold/${header} DESTINATION include/warpfold/${folder} COMPONENT Compiler)
endforeach()
install(EXPORT WarpfoldCompiler NAMESPACE Warpfold:: DESTINATION ${package_dir} COMPONENT Compiler)
