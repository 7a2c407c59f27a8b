file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE "test_" "live." test ${name})
  add_test(NAME ${test} COMMAND /usr/bin/python3 -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${test} PROPERTY ENVIRONMENT
               ROCESCOPE=$<TARGET_FILE:rocescope> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
  set_property(TEST ${test} PROPERTY SKIP_REGULAR_EXPRESSION "cannot make a network namespace")
endforeach()
set_tests_properties(live.capture live.metrics live.monitor live.outlets live.points
                     live.recorder PROPERTIES LABELS threads)
