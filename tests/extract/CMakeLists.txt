roce_program_tests(extract)
