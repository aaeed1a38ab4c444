# SQLite and Capstone are loaded when they are first used, so only their headers are needed here.
pkg_check_modules(SQLITE REQUIRED sqlite3>=3.38)
pkg_check_modules(CAPSTONE REQUIRED capstone>=4)
target_include_directories(kymo_views SYSTEM PRIVATE ${SQLITE_INCLUDE_DIRS})
target_include_directories(kymo_symbols SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIRS})
target_link_libraries(kymo_query PUBLIC m)
