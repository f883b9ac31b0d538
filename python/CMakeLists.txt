# The Python package. It is built if the interpreter has nanobind, and is then importable from
# build/python. A wheel is the install component `python`.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_DIR)
  message(STATUS "Leaving out the Python package, which needs Python's headers and nanobind")
  return()
endif()
find_package(nanobind 3.1 CONFIG REQUIRED)

# With its backend in a package of its own, nanobind keeps to the stable ABI of Python 3.10.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend NOMINSIZE NB_SUPPRESS_WARNINGS
                    src/Dispatcher.cpp src/Module.cpp)
target_link_libraries(_core PRIVATE Warpfold ${CMAKE_DL_LIBS})
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY warpfold)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} warpfold/[a-z]*
     warpfold/_*.py*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/warpfold)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${CMAKE_CURRENT_BINARY_DIR}/${entry} SYMBOLIC)
endforeach()

set(tools warpfold-compile warpfold-opt warpfold-run)
add_custom_target(wheel-contents DEPENDS _core ${tools})
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _core DESTINATION warpfold COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS Warpfold WarpfoldRuntime ${tools}
        LIBRARY DESTINATION warpfold/lib COMPONENT python EXCLUDE_FROM_ALL
        RUNTIME DESTINATION warpfold/bin COMPONENT python EXCLUDE_FROM_ALL)
