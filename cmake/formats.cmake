# Other tools' formats. xxHash is all in its header, and SQLite is loaded when it is first used.
pkg_check_modules(SQLITE REQUIRED sqlite3)
pkg_check_modules(XXHASH REQUIRED libxxhash)
target_include_directories(kymo_export SYSTEM PRIVATE ${SQLITE_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIRS})

kymo_layer(import kymo_resolve kymo_format m)
target_link_libraries(kymo PRIVATE kymo_import)
