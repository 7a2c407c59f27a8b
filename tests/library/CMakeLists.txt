roce_unit_test(library SOURCES test_arguments.c test_packets.c test_results.c
               LIBRARIES librocescope roce_test_support)
target_compile_definitions(test_library PRIVATE LAB="${PROJECT_SOURCE_DIR}/pcaps/lab/")

add_executable(library_retell retell.c)
target_link_libraries(library_retell PRIVATE librocescope)

foreach(name symbols same_as_program fast_path)
  add_test(NAME library.${name} COMMAND /usr/bin/python3 -B -m unittest test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(library.${name} PROPERTIES ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR}
                       TIMEOUT 600)
endforeach()
