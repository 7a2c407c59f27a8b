pkg_check_modules(FUZZ_LIBRARIES REQUIRED IMPORTED_TARGET libisal libzstd zlib)

add_library(fuzz_common STATIC fuzz.c invariants.c summaries.c twins.c)
target_link_libraries(fuzz_common PUBLIC roce_capture roce_counters roce_report roce_summary roce_test_support
                                         PkgConfig::FUZZ_LIBRARIES)

add_executable(fuzz_seeds seeds.c seed_nccl.c seed_scripts.c seed_sflow.c seed_summaries.c)
target_link_libraries(fuzz_seeds PRIVATE fuzz_common)

# In the build that scripts/fuzz makes, libFuzzer drives the targets. In any other, replay.c does.
foreach(target IN ITEMS frame reader engine mpa sflow summary counters log)
  add_executable(fuzz_${target} target_${target}.c)
  target_link_libraries(fuzz_${target} PRIVATE fuzz_common)
  if(ROCE_SANITIZE MATCHES fuzzer-no-link)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${target} PRIVATE replay.c)
  endif()
  file(GLOB faults CONFIGURE_DEPENDS faults/${target}/*)
  add_test(NAME fuzz.${target} COMMAND sh -c "./fuzz_${target} \"$@\" seeds/${target}/*" sh ${faults})
  set_tests_properties(fuzz.${target} PROPERTIES FIXTURES_REQUIRED fuzz_seeds TIMEOUT 600)
endforeach()

file(GLOB dumps CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/counters/*)
file(COPY ${dumps} DESTINATION seeds/counters)

file(GLOB captures CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pcaps/*/*.pcap*)
add_test(NAME fuzz.seeds COMMAND fuzz_seeds seeds ${captures})
set_tests_properties(fuzz.seeds PROPERTIES FIXTURES_SETUP fuzz_seeds)
