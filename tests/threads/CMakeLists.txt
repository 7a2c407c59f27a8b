add_test(NAME threads.output COMMAND /usr/bin/python3 -B -m unittest test_output
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment ROCESCOPE=$<TARGET_FILE:rocescope> GENERATE=$<TARGET_FILE:bench_generate>
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)

# .ci/run repeats the tests with this label under ThreadSanitizer. The cost starts this one first.
set_tests_properties(threads.output PROPERTIES ENVIRONMENT "${environment}" LABELS threads
                     TIMEOUT 600 COST 100)

add_test(NAME threads.unrelated COMMAND /usr/bin/python3 -B -m unittest test_unrelated
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(threads.unrelated PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
