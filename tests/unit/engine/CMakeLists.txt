roce_unit_test(engine
  SOURCES conformance.c duplicates.c fabric.c failures.c glance.c pairing.c quantities.c reference.c reuse.c
          scene.c table.c tracker.c
  LIBRARIES roce_engine roce_test_support)
target_compile_definitions(test_engine PRIVATE
  FINDINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/findings.md")
