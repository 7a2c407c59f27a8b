# `cpack -G DEB` makes four packages, so that only the plugin's depends on Wireshark.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The rocescope authors <maintainers@rocescope.invalid>" CACHE STRING
    "The maintainer that the packages name")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

function(roce_debian_package component name section)
  string(TOUPPER ${component} id)
  string(JOIN "\n" description ${ARGN})
  set(CPACK_DEBIAN_${id}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(CPACK_DEBIAN_${id}_PACKAGE_SECTION ${section} PARENT_SCOPE)
  set(CPACK_DEBIAN_${id}_DESCRIPTION ${description} PARENT_SCOPE)
endfunction()

set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_DEBIAN_PACKAGE_SOURCE rocescope)
set(about "rocescope follows RoCE, InfiniBand and iWARP connections, and says what went"
          "wrong in them, where, what it cost and what to check." .)
roce_debian_package(program rocescope net ${PROJECT_DESCRIPTION} ${about}
  "This package has the program: reports, a live screen and a monitor.")
roce_debian_package(library librocescope0 libs "RDMA traffic analysis library" ${about}
  "This package has its decoder and engine as a shared library.")
roce_debian_package(development librocescope-dev libdevel
  "RDMA traffic analysis library - development files" ${about}
  "This package has the library's header, and files for pkg-config and CMake.")
roce_debian_package(wireshark rocescope-wireshark net "RDMA traffic analysis plugin for Wireshark"
  ${about} "This package puts that analysis on each packet in Wireshark and tshark.")

set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "rocescope-wireshark")
set(CPACK_DEBIAN_WIRESHARK_PACKAGE_ENHANCES "tshark, wireshark")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "librocescope0 (= ${PROJECT_VERSION})")

# CPack's own shlibs file would take the plugin for a library.
set(control ${PROJECT_BINARY_DIR}/packaging)
file(GENERATE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
file(GENERATE OUTPUT ${control}/shlibs
     CONTENT "librocescope 0 librocescope0 (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianPolicy.cmake)
set(CPACK_ROCE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
