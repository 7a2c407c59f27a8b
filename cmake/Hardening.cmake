# What Debian's dpkg-buildflags gives with hardening=+all, in every build, so that the tests and the
# benchmarks run what is shipped.
option(ROCE_HARDEN "Build with Debian's hardening flags" ON)
if(NOT ROCE_HARDEN)
  return()
endif()

include(CheckPIESupported)
check_pie_supported()

add_compile_options(-fstack-protector-strong -fstack-clash-protection -Werror=format-security)
add_link_options(LINKER:-z,relro LINKER:-z,now)

# Fortified functions need optimisation, and would hide accesses from the sanitizers. A level that
# the builder has chosen stays.
if(NOT ROCE_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES "_FORTIFY_SOURCE")
  add_compile_options(
    "$<$<NOT:$<CONFIG:Debug>>:SHELL:-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2>")
endif()
