target_sources(Warpfold PRIVATE Contraction.cpp Index.cpp IndexValues.cpp KernelInfo.cpp Layout.cpp LazyClone.cpp
               Stretch.cpp UnalignedRows.cpp)
