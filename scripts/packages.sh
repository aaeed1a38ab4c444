# The Debian packages that each job needs, and their installation. Sourced by ./dev.
# shellcheck shell=bash disable=SC2034

build_packages=(
    gcc libc6-dev cmake ninja-build pkg-config esbuild
    libdw-dev libelf-dev libdebuginfod-dev libiberty-dev libcapstone-dev libpfm4-dev llvm-dev
    libglib2.0-dev libjansson-dev libzstd-dev zlib1g-dev libdeflate-dev libxxhash-dev
    liblzma-dev libsqlite3-dev libncurses-dev
    sqlite3 # for the README's example
)
arm64_packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
packaging_packages=(dpkg-dev file)
page_packages=(chromium fonts-dejavu-core)
command -v npm >/dev/null || page_packages+=(nodejs npm)
test_packages=(
    "${packaging_packages[@]}" "${page_packages[@]}"
    libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-pytest-timeout
    python3-zstandard python3-pyte
    python3-numpy python3-greenlet libpython3-dev
    # These build the programs that the tests record.
    g++ gfortran clang clang-19 libclang-rt-dev lld binutils make golang-go default-jdk-headless
    rustc mold dwz
    systemtap-sdt-dev libc6-dbg libomp-dev libgc-dev libjemalloc2 libtcmalloc-minimal4
    # These are recorded, or give a second opinion.
    git xz-utils ffmpeg openmpi-bin strace valgrind linux-perf llvm lcov fish zsh mandoc
    bubblewrap musl-tools postgresql
    busybox fakeroot gawk gdb guile-3.0 jq lua5.4 nodejs perl ruby zstd
)
# gcc-multilib itself conflicts with the cross compiler for arm64.
[ "$(uname -m)" != x86_64 ] || test_packages+=(libc6-dev-i386 "lib32gcc-$(gcc -dumpversion 2>/dev/null || echo 12)-dev")
# CPython's tests are packaged for one version, which must be that of Debian's python3.
python_name=$(readlink /usr/bin/python3 || echo python3)
stress_packages=(stress-ng "lib$python_name-testsuite")
fuzz_packages=(clang libclang-rt-dev)
bench_packages=(
    "${page_packages[@]}"
    python3 clang llvm libclang-rt-dev libomp-dev default-jdk-headless golang-go make xz-utils
    tcl # makes SQLite's amalgamation
    linux-perf heaptrack strace libunwind-dev lttng-tools liblttng-ust-dev uftrace redis-server
)
lint_packages=(
    git clang clang-format clang-tidy shellcheck black flake8 mypy
)

# Installs those of the packages that are missing. Leaves standard input and output alone.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "dev: this is not Debian; assuming the equivalents of these are installed: $*" >&2
        return
    fi
    local installed package missing=() as_root=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package in "$@"; do
        [[ $installed$'\n' == *"installed $package"$'\n'* &&
            $installed$'\n' != *"-installed $package"$'\n'* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        as_root=(sudo)
        if ! command -v sudo >/dev/null; then
            echo "dev: packages are missing; as root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
    fi
    echo "dev: installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
        -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update </dev/null >&2 || echo "dev: going on with the package lists at hand" >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
    # CMake looks for libraries only when it configures.
    rm -f "${build:?}"/build.ninja "$build"/*/build.ninja
}
