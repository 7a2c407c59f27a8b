find_package(Threads REQUIRED)
pkg_check_modules(CAPTURE_TEST_LIBRARIES REQUIRED IMPORTED_TARGET libpcap zlib libzstd liblz4)

roce_unit_test(capture
  SOURCES files.c reading.c test_backlog.c test_damage.c test_filter.c test_formats.c
          test_libpcap.c test_long_files.c test_merge.c test_output.c test_preload.c
          test_streams.c test_writer.c
  LIBRARIES roce_capture PkgConfig::CAPTURE_TEST_LIBRARIES Threads::Threads)
target_include_directories(test_capture PRIVATE ${PROJECT_SOURCE_DIR}/capture/src)
target_compile_definitions(test_capture PRIVATE
  PCAPS="${PROJECT_SOURCE_DIR}/pcaps" EXTRA_CAPTURES="${ROCE_EXTRA_CAPTURES}")
