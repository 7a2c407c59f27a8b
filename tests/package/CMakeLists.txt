set(suites completion configure install schema)
if(NOT ROCE_SANITIZE AND EXISTS /etc/debian_version)
  list(APPEND suites deb)
endif()

foreach(name IN LISTS suites)
  add_test(NAME package.${name} COMMAND /usr/bin/python3 -B -m unittest test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(package.${name} PROPERTIES ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR}
                       TIMEOUT 600)
endforeach()
