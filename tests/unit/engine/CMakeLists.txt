roce_unit_test(engine
  SOURCES conformance.c duplicates.c events.c fabric.c failures.c hardware.c pairing.c quantities.c
          reference.c reuse.c scene.c table.c tracker.c
  LIBRARIES roce_wording roce_test_support)
target_compile_definitions(test_engine PRIVATE
  FINDINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/findings.md")
set_tests_properties(unit.engine PROPERTIES TIMEOUT 300)

# These two look inside the engine.
roce_unit_test(fast_decoder SOURCES fast_decoder.c LIBRARIES roce_flow roce_test_support)
roce_unit_test(structures SOURCES structures.c LIBRARIES roce_rc roce_test_random)
target_include_directories(test_structures PRIVATE
  ${PROJECT_SOURCE_DIR}/analyzer/engine/transport/rc ${PROJECT_SOURCE_DIR}/analyzer/fabric/src)
