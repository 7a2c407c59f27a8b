pkg_check_modules(SUMMARY_LIBRARIES REQUIRED IMPORTED_TARGET jansson libzstd)

add_library(roce_summary STATIC
  src/assemble.c
  src/decode.c
  src/encode.c
  src/lines.c
  src/problem.c
  src/read.c
  src/records.c
  src/shapes.c
  src/shapes_of_channels.c
  src/shapes_of_facts.c
  src/shapes_of_findings.c
  src/shapes_of_point.c
  src/shapes_of_traffic.c
  src/write.c
)
target_include_directories(roce_summary PUBLIC include)
target_compile_definitions(roce_summary PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(roce_summary PUBLIC roce_fabric roce_report
                      PRIVATE PkgConfig::SUMMARY_LIBRARIES)
