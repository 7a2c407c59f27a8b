cmake_minimum_required(VERSION 3.18)
project(rocescope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "RDMA packet dissector and traffic analyzer")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(CompilerOptions)
include(Hardening)
include(CTest)
find_package(PkgConfig REQUIRED)

# One target for each folder. A target sees only the include/ folders of what it links, which
# keeps the layers apart.
add_subdirectory(base)
add_subdirectory(dissector)
add_subdirectory(capture)
add_subdirectory(analyzer/engine)
add_subdirectory(analyzer/fabric)
add_subdirectory(analyzer/counters)
add_subdirectory(analyzer/logs)
add_subdirectory(analyzer/points)
add_subdirectory(analyzer/pipeline)
add_subdirectory(analyzer/clock)
add_subdirectory(analyzer/compare)
add_subdirectory(analyzer/report)
add_subdirectory(analyzer/summary)
add_subdirectory(analyzer/extract)
add_subdirectory(analyzer/live)
add_subdirectory(analyzer/tui)
add_subdirectory(analyzer/monitor)
add_subdirectory(analyzer/cli)
add_subdirectory(plugin)
add_subdirectory(library)

include(Install)
include(Package)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
