target_sources(Warpfold PRIVATE
  Correction.cpp CostModel.cpp Distribution.cpp Dynamic.cpp Exchanges.cpp Loads.cpp Search.cpp
  SelectSchedule.cpp Space.cpp Variants.cpp)
target_link_libraries(Warpfold PRIVATE MLIRAsmParser)
# The search prices thousands of schedules for each kernel.
set_source_files_properties(Correction.cpp CostModel.cpp Distribution.cpp Loads.cpp Space.cpp
                            TARGET_DIRECTORY Warpfold PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
