roce_unit_test(pipeline SOURCES test_pipeline.c test_turns.c LIBRARIES roce_pipeline)
target_include_directories(test_pipeline PRIVATE ${PROJECT_SOURCE_DIR}/capture/src
                           ${PROJECT_SOURCE_DIR}/analyzer/pipeline/src)
set_tests_properties(unit.pipeline PROPERTIES TIMEOUT 300)
