roce_unit_test(engine
  SOURCES conformance.c duplicates.c fabric.c failures.c pairing.c quantities.c reference.c reuse.c
          scene.c table.c tracker.c
  LIBRARIES roce_wording roce_test_support)
target_compile_definitions(test_engine PRIVATE
  FINDINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/findings.md")

# This one looks inside the engine, at packets in their prepared form.
roce_unit_test(glance SOURCES glance.c LIBRARIES roce_engine roce_test_support)
target_include_directories(test_glance PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/engine/src)
