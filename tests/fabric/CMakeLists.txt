set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(runs ${CMAKE_CURRENT_BINARY_DIR}/runs)

add_test(NAME fabric.simulate COMMAND ${here}/simulate ${runs} 1 --snap-length 128)
add_test(NAME fabric.remove COMMAND ${CMAKE_COMMAND} -E rm -rf ${runs})
set_tests_properties(fabric.simulate PROPERTIES FIXTURES_SETUP fabric TIMEOUT 300)
set_tests_properties(fabric.remove PROPERTIES FIXTURES_CLEANUP fabric TIMEOUT 60)

function(fabric_check name script)
  add_test(NAME fabric.${name} COMMAND ${script} $<TARGET_FILE:rocescope> ${runs} ${ARGN})
  set_tests_properties(fabric.${name} PROPERTIES FIXTURES_REQUIRED fabric TIMEOUT 300)
endfunction()

fabric_check(reports ${PROJECT_SOURCE_DIR}/tests/captures/check-reports)
fabric_check(summaries ${here}/check-summaries)
foreach(view IN ITEMS all hosts each-host)
  fabric_check(causes.${view} ${here}/check-causes --view ${view} --part counts --part causes
               --skip late_rank --skip hung_rank)
endforeach()
