if(NOT TARGET roce_plugin)
  return()
endif()

# Another plugin, which takes the name "roce".
add_library(name_taker MODULE name_taker.c)
set_target_properties(name_taker PROPERTIES PREFIX "")
target_link_libraries(name_taker PRIVATE PkgConfig::WIRESHARK)

set(environment ROCE_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1
                PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
if(ROCE_SANITIZE MATCHES address)
  # tshark is not built with the sanitizer, whose runtime must be loaded first.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment ROCE_PRELOAD=${runtime})
endif()

foreach(suite analysis builtin causes conversations counts info install nccl settings tree)
  add_test(NAME plugin.${suite}
           COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
  set_tests_properties(plugin.${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
