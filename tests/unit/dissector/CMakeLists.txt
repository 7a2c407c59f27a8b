roce_unit_test(dissector
  SOURCES address.c checksums.c cuts.c fields.c layers.c messages.c probe.c transport.c
          unanalysed.c wrappers.c
  LIBRARIES roce_test_support)

# `cmake --build build --target field-reference` rewrites the page; the test finds it stale.
add_executable(write_field_reference reference.c)
target_link_libraries(write_field_reference PRIVATE roce_dissector)
set(page ${PROJECT_SOURCE_DIR}/docs/fields.md)
add_custom_target(field-reference COMMAND write_field_reference > ${page})
add_test(NAME docs.fields
         COMMAND sh -c "\"$0\" | diff -u \"$1\" -" $<TARGET_FILE:write_field_reference> ${page})
