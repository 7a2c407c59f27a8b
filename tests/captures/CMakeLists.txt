# Checks `rocescope report` against the known answers of whole folders of captures.
set(check_reports ${CMAKE_CURRENT_SOURCE_DIR}/check-reports ${PROJECT_BINARY_DIR}/rocescope)
set(pcaps ${PROJECT_SOURCE_DIR}/pcaps)

add_test(NAME captures.lab COMMAND ${check_reports} ${pcaps}/lab)
add_test(NAME captures.congestion COMMAND ${check_reports} ${pcaps}/congestion)
add_test(NAME captures.field COMMAND ${check_reports} ${pcaps}/field)
set_tests_properties(captures.field PROPERTIES TIMEOUT 300)
if(EXISTS ${ROCE_EXTRA_CAPTURES}/public/expected.json)
  add_test(NAME captures.public COMMAND ${check_reports} ${ROCE_EXTRA_CAPTURES}/public)
endif()

# The same traffic in every tunnel, link type and file format.
foreach(capture cm_rping mixed_bidirectional many_qps_drops.receiver-side)
  set(variants ${CMAKE_CURRENT_BINARY_DIR}/${capture})
  add_test(NAME captures.rewrap.${capture}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rewrap ${variants} ${pcaps}/lab/${capture}.pcap)
  add_test(NAME captures.variants.${capture} COMMAND ${check_reports} ${variants})
  set_tests_properties(captures.rewrap.${capture} PROPERTIES FIXTURES_SETUP ${capture})
  set_tests_properties(captures.variants.${capture} PROPERTIES FIXTURES_REQUIRED ${capture})
endforeach()

# Clocks that step, stall, differ or are coarse, and snap lengths that cut into the headers.
foreach(capture cm_rping mixed_bidirectional many_qps_drops.receiver-side)
  add_test(NAME captures.clocks.${capture}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-clocks $<TARGET_FILE:rocescope>
                   ${pcaps}/lab/${capture}.pcap)
  set_tests_properties(captures.clocks.${capture} captures.rewrap.${capture}
                       captures.variants.${capture} PROPERTIES TIMEOUT 300)
endforeach()
