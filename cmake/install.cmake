# `cmake --install`: the binary, and the man page and completions that it prints itself.
include(GNUInstallDirs)

# Ruby's Bundler owns /usr/bin/bundle and its man page, so the Debian package uses another name.
set(BUNDLE_INSTALL_NAME bundle CACHE STRING "The name under which the program is installed")

set(manuals "")
foreach(form man bash zsh)
    add_custom_command(OUTPUT manual.${form} COMMAND bundle manual ${form} ${BUNDLE_INSTALL_NAME} > manual.${form} DEPENDS bundle)
    list(APPEND manuals manual.${form})
endforeach()
add_custom_target(manuals ALL DEPENDS ${manuals})

install(PROGRAMS $<TARGET_FILE:bundle> TYPE BIN RENAME ${BUNDLE_INSTALL_NAME})
install(FILES ${PROJECT_BINARY_DIR}/manual.man DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME ${BUNDLE_INSTALL_NAME}.1)
install(FILES ${PROJECT_BINARY_DIR}/manual.bash
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${BUNDLE_INSTALL_NAME})
install(FILES ${PROJECT_BINARY_DIR}/manual.zsh
    DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _${BUNDLE_INSTALL_NAME})
install(FILES README.md README.zh-CN.md TYPE DOC)
install(DIRECTORY docs registry TYPE DOC)
