add_executable(warpfold-opt warpfold-opt/main.cpp)
target_link_libraries(warpfold-opt PRIVATE Warpfold)
