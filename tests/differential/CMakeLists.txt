add_executable(print_fields print_fields.c)
target_link_libraries(print_fields PRIVATE roce_capture roce_dissector)

add_test(NAME differential.tshark
         COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/test_tshark.py)
set_tests_properties(differential.tshark PROPERTIES
                     ENVIRONMENT PRINT_FIELDS=$<TARGET_FILE:print_fields>)

add_test(NAME differential.nvme COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/test_nvme.py)
set_tests_properties(differential.nvme PROPERTIES ENVIRONMENT ROCESCOPE=$<TARGET_FILE:rocescope>)

add_test(NAME differential.files COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/test_files.py)
set_tests_properties(differential.files PROPERTIES ENVIRONMENT ROCESCOPE=$<TARGET_FILE:rocescope>)
