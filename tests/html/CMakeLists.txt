add_test(NAME html.browser COMMAND /usr/bin/python3 -B -m unittest test_page
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(html.browser PROPERTIES ENVIRONMENT
  "ROCESCOPE=$<TARGET_FILE:rocescope>;GENERATE=$<TARGET_FILE:bench_generate>;PYTHONPATH=../cli")
