find_package(Threads REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED CONFIG COMPONENTS context)

target_sources(Warpfold PRIVATE Cluster.cpp HostKernel.cpp Instructions.cpp Launch.cpp
               MatrixInstructions.cpp Rehost.cpp Simulator.cpp)
target_link_libraries(Warpfold PRIVATE Boost::context Threads::Threads)
