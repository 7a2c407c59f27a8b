pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

add_library(roce_test_support STATIC messages.c path.c transport.c)
target_include_directories(roce_test_support PUBLIC include)
target_link_libraries(roce_test_support PUBLIC roce_dissector PRIVATE PkgConfig::ISAL)
