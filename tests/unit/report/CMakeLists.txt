roce_unit_test(report SOURCES test_escape.c test_layout.c test_printer.c test_ranking.c
               test_wording.c
               LIBRARIES roce_report)
target_include_directories(test_report PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/report/src)
set_tests_properties(unit.report PROPERTIES TIMEOUT 300)
