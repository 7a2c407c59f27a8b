pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(roce_report STATIC
  src/escape.c
  src/json.c
  src/json_connection.c
  src/json_findings.c
  src/json_report.c
  src/packet_dump.c
  src/packet_fields.c
  src/packet_iwarp.c
  src/packet_summary.c
  src/page.c
  src/phrases.c
  src/printer.c
  src/ranking.c
  src/report.c
  src/selection.c
  src/style.c
  src/table.c
  src/text_capture.c
  src/text_connection.c
  src/text_fabric.c
  src/text_findings.c
  src/text_lists.c
  src/text_report.c
  src/text_verbs.c
)
target_include_directories(roce_report PUBLIC include)
target_link_libraries(roce_report PUBLIC roce_engine PRIVATE PkgConfig::JANSSON)
