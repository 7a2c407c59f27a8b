file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE "test_" "cli." test ${name})
  add_test(NAME ${test} COMMAND /usr/bin/python3 -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${test} PROPERTIES ENVIRONMENT ROCESCOPE=$<TARGET_FILE:rocescope>
                                          TIMEOUT 600)
endforeach()
