find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(rocescope
  assertions.c
  compare_command.c
  crew.c
  diff_command.c
  dump_command.c
  extract_command.c
  extract_file.c
  flow_set.c
  instant.c
  interrupt.c
  live_options.c
  live_points.c
  live_session.c
  main.c
  messages.c
  monitor_command.c
  monitor_outlets.c
  options.c
  output.c
  paths.c
  pipeline.c
  privileges.c
  progress.c
  report_command.c
  report_dumps.c
  report_files.c
  report_groups.c
  report_listing.c
  report_logs.c
  report_points.c
  report_reading.c
  report_result.c
  report_window.c
  settings.c
  shortage.c
  spool.c
  top_command.c
  values.c
  window.c
)
set_target_properties(rocescope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(rocescope PRIVATE ROCE_VERSION="${PROJECT_VERSION}")
target_link_libraries(rocescope PRIVATE Threads::Threads ZLIB::ZLIB roce_capture roce_live roce_monitor
                      roce_clock roce_compare roce_counters roce_extract roce_pipeline roce_report roce_summary roce_tui)
