roce_program_tests(released)
set_tests_properties(released.commands released.files released.library released.plugin
                     released.summaries PROPERTIES TIMEOUT 300)
set_property(TEST released.library APPEND PROPERTY ENVIRONMENT CC=${CMAKE_C_COMPILER})
set_property(TEST released.plugin APPEND PROPERTY ENVIRONMENT ROCE_BUILD=${PROJECT_BINARY_DIR})

# The names are the same under a sanitizer, whose runtime tshark would need.
if(NOT TARGET roce_plugin OR ROCE_SANITIZE)
  set_property(TEST released.plugin PROPERTY DISABLED ON)
endif()
