cmake_minimum_required(VERSION 3.22)
project(Dot LANGUAGES CXX)

find_package(Warpfold 0.1 REQUIRED)
add_executable(dot dot.cpp)
target_link_libraries(dot PRIVATE Warpfold::Compiler)
