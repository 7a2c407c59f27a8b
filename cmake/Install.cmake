# What `cmake --install` delivers. Each component becomes one Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/packaging)
set(data_dir ${CMAKE_INSTALL_DATADIR}/rocescope)
set(ROCE_SYSTEMD_DIR lib/systemd/system CACHE STRING "Where the systemd unit goes, under the prefix")

# The program

install(TARGETS rocescope COMPONENT program)
install(PROGRAMS contrib/rocescope-collect TYPE BIN COMPONENT program)
install(FILES contrib/bash/rocescope.bash RENAME rocescope
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(FILES contrib/systemd/rocescope@.service DESTINATION ${ROCE_SYSTEMD_DIR} COMPONENT program)
install(DIRECTORY contrib/grafana contrib/prometheus DESTINATION ${data_dir} COMPONENT program)
# Not only with the manual, which small systems leave out.
install(FILES docs/report.schema.json DESTINATION ${data_dir} COMPONENT program)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program PATTERN man EXCLUDE)

# The program embeds dygraphs, whose licence asks that its notice go along.
file(READ LICENSE license)
file(READ ${ROCE_DYGRAPHS_NOTICE} dygraphs_notice)
file(WRITE ${generated}/copyright "${license}\n\n"
     "The program and its HTML reports hold dygraphs, with this notice:\n\n" "${dygraphs_notice}")
install(FILES ${generated}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

if(CMAKE_CROSSCOMPILING)
  message(NOTICE "Skipping the man page: it is made by running the program")
else()
  string(TIMESTAMP ROCE_RELEASE_DAY %Y-%m-%d UTC) # heeds SOURCE_DATE_EPOCH
  configure_file(docs/man/rocescope.1.in ${generated}/rocescope.1.in @ONLY)
  set(from_help ${PROJECT_SOURCE_DIR}/docs/man/from-help.awk)
  add_custom_command(OUTPUT ${generated}/rocescope.1
                     COMMAND ${CMAKE_COMMAND} -E env ROCESCOPE=$<TARGET_FILE:rocescope>
                             awk -f ${from_help} rocescope.1.in > rocescope.1
                     DEPENDS rocescope ${from_help} ${generated}/rocescope.1.in
                     WORKING_DIRECTORY ${generated}
                     VERBATIM)
  add_custom_target(man-page ALL DEPENDS ${generated}/rocescope.1)
  install(FILES ${generated}/rocescope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
endif()

# The library

install(TARGETS librocescope EXPORT rocescope
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY library/include/ TYPE INCLUDE COMPONENT development)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rocescope)
install(EXPORT rocescope NAMESPACE rocescope:: FILE rocescope-config.cmake
        DESTINATION ${package_dir} COMPONENT development)
write_basic_package_version_file(${generated}/rocescope-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/rocescope-config-version.cmake DESTINATION ${package_dir}
        COMPONENT development)

file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
foreach(folder libdir includedir)
  string(TOUPPER CMAKE_INSTALL_${folder} variable)
  set(pc_${folder} ${${variable}})
  if(NOT IS_ABSOLUTE ${pc_${folder}})
    string(PREPEND pc_${folder} "\${prefix}/")
  endif()
endforeach()
configure_file(cmake/rocescope.pc.in ${generated}/rocescope.pc @ONLY)
install(FILES ${generated}/rocescope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)

# The plugin

if(TARGET roce_plugin)
  # Wireshark's own folder, moved from its prefix to ours.
  pkg_get_variable(wireshark_prefix wireshark prefix)
  pkg_get_variable(wireshark_plugins wireshark plugindir)
  file(RELATIVE_PATH plugin_dir ${wireshark_prefix} ${wireshark_plugins}/epan)
  set(ROCE_PLUGIN_DIR "" CACHE STRING "Where the Wireshark plugin goes, if not in its usual folder")
  if(ROCE_PLUGIN_DIR)
    set(plugin_dir ${ROCE_PLUGIN_DIR})
  endif()
  install(TARGETS roce_plugin LIBRARY DESTINATION ${plugin_dir} COMPONENT wireshark)
  install(DIRECTORY plugin/profile/ DESTINATION ${CMAKE_INSTALL_DATADIR}/wireshark/profiles/rocescope
          COMPONENT wireshark)
endif()
