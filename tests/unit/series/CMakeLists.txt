roce_unit_test(series SOURCES test_csv.c test_pause_log.c test_timeline.c test_trace.c test_tracer.c
               LIBRARIES roce_report roce_store roce_test_support)
target_include_directories(test_series PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/report/src)
