option(ROCE_REQUIRE_TESTS "Fail, rather than skip the tests, if Criterion is missing" OFF)
pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
if(NOT CRITERION_FOUND AND ROCE_REQUIRE_TESTS)
  message(FATAL_ERROR "The tests need Criterion (on Debian: libcriterion-dev)")
elseif(NOT CRITERION_FOUND)
  message(NOTICE "Skipping the tests: they need Criterion (on Debian: libcriterion-dev)")
  return()
endif()

set(ROCE_EXTRA_CAPTURES ${PROJECT_SOURCE_DIR}/../shared/captures CACHE PATH
    "Folders of captures that are not in the repository; tested if present")

# roce_unit_test(NAME SOURCES file... LIBRARIES target...) adds one Criterion program.
function(roce_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 TEST "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES} PkgConfig::CRITERION)
  add_test(NAME unit.${name} COMMAND test_${name})
endfunction()

# roce_program_tests(SUITE) adds each test_*.py of the folder, with the helpers of tests/cli.
function(roce_program_tests suite)
  file(GLOB modules CONFIGURE_DEPENDS test_*.py)
  foreach(module IN LISTS modules)
    get_filename_component(name ${module} NAME_WE)
    string(REPLACE "test_" "${suite}." test ${name})
    add_test(NAME ${test} COMMAND /usr/bin/python3 -B -m unittest ${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${test} PROPERTIES ENVIRONMENT
                         "ROCESCOPE=$<TARGET_FILE:rocescope>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
  endforeach()
endfunction()

# Each folder with a CMakeLists.txt is a suite, or something that suites share.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
