target_sources(Warpfold PRIVATE
  Correction.cpp CostModel.cpp Distribution.cpp Dynamic.cpp Exchanges.cpp Search.cpp SelectSchedule.cpp Space.cpp
  Variants.cpp)
target_link_libraries(Warpfold PRIVATE MLIRAsmParser)
# The search runs these networks hundreds of times a kernel.
set_source_files_properties(Correction.cpp TARGET_DIRECTORY Warpfold PROPERTIES
                            COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
