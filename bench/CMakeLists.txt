find_package(benchmark REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)

set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/Commit.cpp)
add_custom_target(WarpfoldCommit BYPRODUCTS ${commit_source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${commit_source} -P cmake/WriteCommit.cmake
  COMMENT "Looking up the commit")

# The packed family runs the examples, so their text is compiled in.
set(examples_source ${CMAKE_CURRENT_BINARY_DIR}/ExampleFiles.cpp)
file(GLOB examples CONFIGURE_DEPENDS ../examples/quantized/*.mlir ../examples/columns/*.mlir)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples})
foreach(path ${examples})
  file(READ ${path} text)
  string(REGEX MATCH "([^/]+/[^/]+)\\.mlir$" unused ${path})
  string(APPEND example_entries "{\"${CMAKE_MATCH_1}\", R\"mlir(${text})mlir\"},\n")
endforeach()
configure_file(Families/ExampleFiles.cpp.in ${examples_source} @ONLY)

# A library, so that unit tests can link its parts.
add_library(WarpfoldBench STATIC ${commit_source} ${examples_source}
  Families/Blocks.cpp Families/CompileTime.cpp Families/Family.cpp Families/LinalgWriter.cpp
  Families/Example.cpp Families/Matvec.cpp Families/Packed.cpp Families/Prefix.cpp
  Families/Reductions.cpp Families/Spread.cpp
  Harness/Checker.cpp Harness/Preparation.cpp Harness/Records.cpp Harness/Runner.cpp
  Harness/Selection.cpp Harness/Summary.cpp Harness/ThreadPool.cpp Harness/Timer.cpp
  Harness/Workload.cpp
  Peers/Blas.cpp Peers/Copy.cpp Peers/Cub.cpp Peers/Reader.cpp
  Tuner/CaseTuner.cpp Tuner/Search.cpp Tuner/Supervisor.cpp Tuner/Tuner.cpp)
target_include_directories(WarpfoldBench PUBLIC .)
target_include_directories(WarpfoldBench SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(WarpfoldBench PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(WarpfoldBench PUBLIC WarpfoldOptions
                      PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
# The flag has taken a unit since Google Benchmark 1.8.
set(seconds $<$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>:s>)
target_compile_definitions(WarpfoldBench PRIVATE
                           WARPFOLD_NO_MIN_TIME="--benchmark_min_time=0${seconds}")

add_executable(warpfold-bench main.cpp)
target_compile_options(warpfold-bench PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(warpfold-bench PRIVATE WarpfoldBench)

add_executable(warpfold-time-launch TimeLaunch.cpp)
target_link_libraries(warpfold-time-launch PRIVATE WarpfoldRuntime)

# The CUB peer. It is slow to compile, so it is built only on request and for the bundle.
find_program(WARPFOLD_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(WARPFOLD_NVCC)
  set(WARPFOLD_CUB_ARCH sm_90 CACHE STRING "The chip that the CUB peer is compiled for")
  set(cub_library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libWarpfoldCub.so)
  add_custom_command(OUTPUT ${cub_library} DEPENDS Peers/CubCalls.cu Peers/CubCall.h
    COMMAND ${WARPFOLD_NVCC} -O3 -std=c++17 -shared -Xcompiler=-fPIC
            -arch=${WARPFOLD_CUB_ARCH}
            ${CMAKE_CURRENT_SOURCE_DIR}/Peers/CubCalls.cu -o ${cub_library} VERBATIM)
  add_custom_target(WarpfoldCub DEPENDS ${cub_library})
endif()
