pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(roce_wording STATIC
  src/wording/advice.c
  src/wording/capture.c
  src/wording/cause_advice.c
  src/wording/cause_summaries.c
  src/wording/causes.c
  src/wording/clock.c
  src/wording/conformance.c
  src/wording/counted.c
  src/wording/fabric.c
  src/wording/failures.c
  src/wording/findings.c
  src/wording/iwarp.c
  src/wording/jobs.c
  src/wording/log.c
  src/wording/metrics.c
  src/wording/nics.c
  src/wording/recovery.c
  src/wording/sampled_causes.c
  src/wording/samples.c
  src/wording/storage.c
  src/wording/strict.c
  src/wording/table.c
  src/wording/units.c
)
target_include_directories(roce_wording PUBLIC include PRIVATE src)
target_link_libraries(roce_wording PUBLIC roce_fabric roce_logs)

add_library(roce_report STATIC
  src/conformance.c
  src/contents.c
  src/csv.c
  src/csv_fabric.c
  src/csv_jobs.c
  src/csv_storage.c
  src/csv_tables.c
  src/diff/json.c
  src/diff/text.c
  src/diff/words.c
  src/escape.c
  src/html/html_fabric.c
  src/html/html_jobs.c
  src/html/html_matrix.c
  src/html/html_report.c
  src/html/html_rows.c
  src/html/html_series.c
  src/html/html_views.c
  src/json.c
  src/json_comparison.c
  src/json_connection.c
  src/json_fabric.c
  src/json_findings.c
  src/json_jobs.c
  src/json_log.c
  src/json_report.c
  src/json_sampling.c
  src/json_storage.c
  src/junit.c
  src/nic_tables.c
  src/log_answers.c
  src/packet_dump.c
  src/packet_fields.c
  src/packet_iwarp.c
  src/packet_sflow.c
  src/packet_summary.c
  src/page.c
  src/phrases.c
  src/places.c
  src/printer.c
  src/prometheus.c
  src/ranking.c
  src/report.c
  src/selection.c
  src/series/candidates.c
  src/series/featured.c
  src/series/pause_log.c
  src/series/series.c
  src/series/timeline.c
  src/series/trace.c
  src/series/tracer.c
  src/style.c
  src/storage.c
  src/table.c
  src/text_capture.c
  src/text_causes.c
  src/text_comparison.c
  src/text_connection.c
  src/text_fabric.c
  src/text_findings.c
  src/text_inputs.c
  src/text_jobs.c
  src/text_lists.c
  src/text_nics.c
  src/text_log.c
  src/text_places.c
  src/text_report.c
  src/text_rules.c
  src/text_sampling.c
  src/text_selection.c
  src/text_storage.c
  src/text_verbs.c
  src/text_verdict.c
  src/typed.c
  src/window/export.c
  src/window/findings.c
  src/window/labels.c
  src/window/tally.c
  src/window/window.c
)
target_include_directories(roce_report PUBLIC include PRIVATE src)
target_compile_definitions(roce_report PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(roce_report PUBLIC roce_comparison roce_diff roce_pipeline roce_wording
                      PRIVATE roce_store PkgConfig::JANSSON m)

# The HTML report carries its page and the plotting library, which is taken from the system.
find_file(ROCE_DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs
          DOC "dygraphs 2, as in Debian's libjs-dygraphs")
find_file(ROCE_DYGRAPHS_NOTICE NAMES copyright PATHS /usr/share/doc/libjs-dygraphs NO_DEFAULT_PATH
          DOC "The licence notice of dygraphs")
if(NOT ROCE_DYGRAPHS_SCRIPT OR NOT ROCE_DYGRAPHS_NOTICE)
  message(FATAL_ERROR "dygraphs was not found. Install libjs-dygraphs, or set ROCE_DYGRAPHS_SCRIPT "
                      "to its dygraph.min.js and ROCE_DYGRAPHS_NOTICE to its licence.")
endif()

include(Embed)
roce_embed(roce_report roce_page_html page/page.html)
roce_embed(roce_report roce_page_style page/style.css)
roce_embed(roce_report roce_page_script page/text.js page/data.js page/address.js page/table.js
           page/plot.js page/timeline.js page/sequence.js page/connection.js page/filter.js
           page/connections.js page/matrix.js page/sections.js page/records.js page/causes.js
           page/layout.js page/loads.js page/fabric.js page/ranks.js page/jobs.js page/counters.js
           page/storage.js page/rules.js page/log.js page/ports.js page/main.js)
roce_embed(roce_report roce_page_library ${ROCE_DYGRAPHS_SCRIPT})
roce_embed(roce_report roce_page_notice ${ROCE_DYGRAPHS_NOTICE})
