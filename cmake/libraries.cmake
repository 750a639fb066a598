# The libraries, all from Debian. The header-only ones are nlohmann-json, CLI11, Boost.Beast and doctest.

find_package(Threads REQUIRED)
if(BUNDLE_STATIC_CURL)
    set(OPENSSL_USE_STATIC_LIBS ON)
    include_directories(SYSTEM ${BUNDLE_STATIC_CURL}/include)
    set(BUNDLE_CURL ${BUNDLE_STATIC_CURL}/lib/libcurl.a cares)
    add_link_options(-static -s)
else()
    find_package(CURL 7.85 REQUIRED)
    set(BUNDLE_CURL CURL::libcurl)
endif()
find_package(OpenSSL 3 REQUIRED)
