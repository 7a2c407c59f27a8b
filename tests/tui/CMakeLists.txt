file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REPLACE "test_" "tui." test ${name})
  add_test(NAME ${test} COMMAND /usr/bin/python3 -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${test} PROPERTY ENVIRONMENT
               ROCESCOPE=$<TARGET_FILE:rocescope> GENERATE=$<TARGET_FILE:bench_generate>
               PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/tests/live)
  set_property(TEST ${test} PROPERTY SKIP_REGULAR_EXPRESSION "cannot make a network namespace")
endforeach()
