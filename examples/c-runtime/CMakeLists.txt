cmake_minimum_required(VERSION 3.22)
project(RowSums LANGUAGES C)

find_package(Warpfold 0.1 REQUIRED)
add_executable(row_sums row_sums.c)
target_link_libraries(row_sums PRIVATE Warpfold::Runtime)
