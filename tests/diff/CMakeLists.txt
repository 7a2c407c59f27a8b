roce_program_tests(diff)
