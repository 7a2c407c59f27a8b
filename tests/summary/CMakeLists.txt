roce_program_tests(summary)
set_tests_properties(summary.tables PROPERTIES TIMEOUT 300)
