roce_unit_test(live SOURCES test_session.c LIBRARIES roce_live)
target_compile_definitions(test_live PRIVATE PCAPS="${PROJECT_SOURCE_DIR}/pcaps")
