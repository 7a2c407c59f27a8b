pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

add_library(roce_monitor STATIC
  src/archive.c
  src/causes.c
  src/counters.c
  src/directory.c
  src/histogram.c
  src/jobs.c
  src/metrics.c
  src/monitor.c
  src/recorder.c
  src/server.c
  src/stream.c
  src/watch.c
)
target_include_directories(roce_monitor PUBLIC include)
target_compile_definitions(roce_monitor PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(roce_monitor PUBLIC roce_live PRIVATE PkgConfig::MICROHTTPD)
