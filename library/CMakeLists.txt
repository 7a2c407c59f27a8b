pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(librocescope SHARED
  src/analysis.c
  src/arguments.c
  src/causes.c
  src/errors.c
  src/files.c
  src/pkt.c
  src/pkt_fields.c
  src/record.c
  src/results.c
)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/librocescope.map)
set_target_properties(librocescope PROPERTIES
  OUTPUT_NAME rocescope
  EXPORT_NAME rocescope
  SOVERSION 0
  VERSION ${PROJECT_VERSION}
  LINK_DEPENDS ${version_script}
)
target_include_directories(librocescope
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/report/src)
target_compile_definitions(librocescope PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(librocescope PRIVATE roce_clock roce_report PkgConfig::JANSSON)
target_link_options(librocescope PRIVATE LINKER:--version-script=${version_script})
