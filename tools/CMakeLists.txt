add_executable(warpfold-opt warpfold-opt/main.cpp)
target_link_libraries(warpfold-opt PRIVATE Warpfold)

# The flags that the tools and the benchmark runner share.
find_package(CLI11 REQUIRED CONFIG)
add_library(WarpfoldOptions STATIC Options/CommandLine.cpp Options/Inputs.cpp)
target_include_directories(WarpfoldOptions PUBLIC .)
target_compile_options(WarpfoldOptions PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(WarpfoldOptions PUBLIC Warpfold PRIVATE CLI11::CLI11)

foreach(tool warpfold-compile warpfold-run)
  add_executable(${tool} ${tool}/main.cpp)
  target_link_libraries(${tool} PRIVATE WarpfoldOptions)
endforeach()
