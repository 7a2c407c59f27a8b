pkg_check_modules(MODEL_PCAP REQUIRED IMPORTED_TARGET libpcap)

roce_unit_test(model
  SOURCES counts.c evidence.c findings.c frames.c link.c model.c requester.c responder.c
          scenario.c test_model.c trial.c work.c
  LIBRARIES roce_wording roce_test_support roce_test_random PkgConfig::MODEL_PCAP)
target_compile_definitions(test_model PRIVATE MODEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# Tries every seed that the lists cover, and leaves them as they should now be beside the program.
add_custom_target(model-all USES_TERMINAL
  COMMAND ${CMAKE_COMMAND} -E env ROCE_MODEL_RUNS=30000
          ROCE_MODEL_WRITE=${CMAKE_CURRENT_BINARY_DIR} $<TARGET_FILE:test_model>
  DEPENDS test_model)
