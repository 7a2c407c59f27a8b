function(add_browser_test name)
  add_test(NAME ${name} COMMAND /usr/bin/python3 -B -m unittest ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "ROCESCOPE=$<TARGET_FILE:rocescope>;GENERATE=$<TARGET_FILE:bench_generate>;PYTHONPATH=../cli")
endfunction()

add_browser_test(html.browser test_page)
add_browser_test(html.fabric test_fabric)
add_browser_test(html.large test_large)
add_browser_test(html.parts test_controls test_job_page test_sections test_counters test_log)
