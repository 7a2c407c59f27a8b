add_library(iwarp_scene STATIC sender.c ../engine/scene.c)
target_include_directories(iwarp_scene PUBLIC . ../engine)
target_link_libraries(iwarp_scene PUBLIC roce_wording roce_test_support PkgConfig::CRITERION)

roce_unit_test(iwarp
  SOURCES decoding.c recut.c streams.c
  LIBRARIES iwarp_scene roce_test_random)
