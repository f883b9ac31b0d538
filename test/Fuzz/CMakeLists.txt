add_executable(warpfold-fuzz Generator.cpp main.cpp ProgramText.cpp RowOps.cpp Scalars.cpp)
target_compile_options(warpfold-fuzz PRIVATE $<$<CONFIG:Release>:-O0>)
target_link_libraries(warpfold-fuzz PRIVATE WarpfoldOptions)
