roce_program_tests(compare)
