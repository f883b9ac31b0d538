target_sources(Warpfold PRIVATE Layout.cpp)
