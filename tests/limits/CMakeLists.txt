# Sanitizers reserve terabytes of address space and own malloc(), so they cannot run these.
if(ROCE_SANITIZE)
  return()
endif()

add_library(failing_malloc MODULE failing_malloc.c)
set_target_properties(failing_malloc PROPERTIES C_VISIBILITY_PRESET default)

set(environment ROCESCOPE=$<TARGET_FILE:rocescope> FAILING_MALLOC=$<TARGET_FILE:failing_malloc>
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
foreach(name IN ITEMS caps memory)
  add_test(NAME limits.${name} COMMAND /usr/bin/python3 -B -m unittest test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(limits.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()
