target_sources(Warpfold PRIVATE
  Correction.cpp CostModel.cpp Distribution.cpp Dynamic.cpp Exchanges.cpp Search.cpp SelectSchedule.cpp Space.cpp
  Variants.cpp)
target_link_libraries(Warpfold PRIVATE MLIRAsmParser)
