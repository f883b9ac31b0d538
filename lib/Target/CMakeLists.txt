target_sources(Warpfold PRIVATE Target.cpp)
