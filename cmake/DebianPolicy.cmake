# Run by CPack on the staged files. Adds what Debian asks of a package, and a plain install does not
# want: a copyright file and a changelog in each, and compressed man pages.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

file(READ ${CPACK_ROCE_LICENSE} license)
set(notice_wireshark "

The plugin links Wireshark, so its binary falls under the GNU General Public
License, version 2 or later. See /usr/share/common-licenses/GPL-2.
")
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)

foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER ${component} id)
  set(share ${CPACK_TEMPORARY_DIRECTORY}/${component}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
  set(docs ${share}/doc/${CPACK_DEBIAN_${id}_PACKAGE_NAME})

  file(MAKE_DIRECTORY ${docs})
  if(NOT EXISTS ${docs}/copyright)
    file(WRITE ${docs}/copyright "${license}${notice_${component}}")
  endif()
  file(WRITE ${docs}/changelog
       "rocescope (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
       "  * Release ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

  file(GLOB pages ${share}/man/man1/*.1)
  execute_process(COMMAND gzip -9n ${docs}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
