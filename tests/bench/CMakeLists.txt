# The programs behind scripts/bench.
pkg_check_modules(BENCH_ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(BENCH_PCAP REQUIRED IMPORTED_TARGET libpcap)

add_library(roce_test_random INTERFACE)
target_include_directories(roce_test_random INTERFACE include)

add_executable(bench_generate generate.c traffic.c wire.c)
target_link_libraries(bench_generate PRIVATE roce_base roce_test_random PkgConfig::BENCH_ISAL)

add_executable(bench_baseline baseline.c)
target_link_libraries(bench_baseline PRIVATE PkgConfig::BENCH_PCAP)

add_executable(bench_walk walk.c)
target_link_libraries(bench_walk PRIVATE roce_base)

# Fails if a report's totals are wrong. No time or size can fail it.
add_test(NAME bench.totals
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/bench --build ${PROJECT_BINARY_DIR}
                 --scale 0.01 --repeats 1)
