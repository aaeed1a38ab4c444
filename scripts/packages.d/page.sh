# For the web page: its bundler, the browser that tests it, and Node to drive that.
# shellcheck shell=bash
build_packages+=(esbuild)
page_packages=(chromium fonts-dejavu-core)
command -v npm >/dev/null || page_packages+=(nodejs npm)
test_packages+=("${page_packages[@]}")
bench_packages+=("${page_packages[@]}")
