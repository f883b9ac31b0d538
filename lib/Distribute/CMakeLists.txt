target_sources(Warpfold PRIVATE
  CodeBuilder.cpp Decode.cpp Distribute.cpp Evaluator.cpp Exchange.cpp Loader.cpp MatrixTrip.cpp
  Memory.cpp Placement.cpp Scratch.cpp Stretches.cpp Sweep.cpp
  Prefix/Buckets.cpp Prefix/Compact.cpp Prefix/EarlierTiles.cpp Prefix/Prefixes.cpp
  Prefix/Staging.cpp Prefix/TileScan.cpp)
target_link_libraries(Warpfold PRIVATE MLIRGPUDialect MLIRSCFDialect MLIRVectorDialect)
