roce_program_tests(summary)
set_tests_properties(summary.reading summary.tables summary.writing PROPERTIES TIMEOUT 300)
