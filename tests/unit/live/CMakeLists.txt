roce_unit_test(live SOURCES test_lanes.c test_session.c LIBRARIES roce_live)
target_include_directories(test_live PRIVATE ${PROJECT_SOURCE_DIR}/analyzer/live/src)
target_compile_definitions(test_live PRIVATE PCAPS="${PROJECT_SOURCE_DIR}/pcaps")
