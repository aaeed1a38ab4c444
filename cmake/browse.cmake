# The terminal browser, which alone needs ncurses.
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
kymo_sources(browse_sources ui/browse)
add_library(kymo_browse STATIC ${browse_sources})
target_compile_definitions(kymo_browse PRIVATE NCURSES_WIDECHAR=1)
target_link_libraries(kymo_browse PUBLIC kymo_ui PRIVATE PkgConfig::NCURSES)
target_link_libraries(kymo PRIVATE kymo_browse)
