# The host side of the CUDA and HIP devices, against a test double of each vendor's library. These
# tests stay out of the bundle; test/Unit/DeviceTest.cpp has those that run kernels.
find_package(GTest REQUIRED)
add_compile_options($<$<CONFIG:Release>:-O0>)
include_directories(${PROJECT_SOURCE_DIR}/lib/Runtime)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(DriverTestCases OBJECT DriverTest.cpp ExecutableTest.cpp)
target_link_libraries(DriverTestCases PUBLIC Warpfold GTest::gtest_main)

function(warpfold_driver_double vendor library soversion)
  set(double ${vendor}Double)
  add_library(${double} SHARED Double.cpp ${double}.cpp)
  set_target_properties(${double} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${soversion}
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${double})
  add_executable(${double}Test)
  target_link_libraries(${double}Test PRIVATE DriverTestCases ${double})
  add_test(NAME ${double}Test COMMAND ${double}Test)
endfunction()
warpfold_driver_double(Cuda cuda 1)
warpfold_driver_double(Hip amdhip64 7)
target_include_directories(HipDouble SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(HipDouble PRIVATE LLVMObject LLVMBinaryFormat)
target_link_options(HipDouble PRIVATE LINKER:--exclude-libs,ALL)

# Where a vendor's headers are installed, compiling this file checks our declarations against them.
function(warpfold_driver_headers vendor header)
  find_path(WARPFOLD_${vendor}_HEADERS ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  if(WARPFOLD_${vendor}_HEADERS)
    add_library(Check${vendor}Headers OBJECT DriverHeaders.cpp)
    target_include_directories(Check${vendor}Headers SYSTEM PRIVATE ${WARPFOLD_${vendor}_HEADERS})
    target_compile_definitions(Check${vendor}Headers PRIVATE CHECK_${vendor})
  else()
    message(STATUS "No ${header}: the runtime's ${vendor} declarations are not checked")
  endif()
endfunction()
warpfold_driver_headers(CUDA cuda.h $ENV{CUDA_HOME} /usr/local/cuda)
warpfold_driver_headers(HIP hip/hip_runtime_api.h $ENV{ROCM_PATH} /opt/rocm)
