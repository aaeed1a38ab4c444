# The Debian packages that each job needs, and their installation. Sourced by ./dev.
# shellcheck shell=bash disable=SC2034

build_packages=(
    gcc libc6-dev cmake ninja-build pkg-config
    libdw-dev libelf-dev libdebuginfod-dev libiberty-dev
    libglib2.0-dev libjansson-dev libzstd-dev zlib1g-dev
    sqlite3 # for the README's example
)
fuzz_packages=(libclang-rt-dev)
packaging_packages=(dpkg-dev file)
test_packages=(
    "${packaging_packages[@]}" fish zsh mandoc
    g++ clang lld binutils make libcmocka-dev libc6-dbg
    python3 python3-pytest python3-zstandard xz-utils strace
)
bench_packages=(
    python3 linux-perf libunwind-dev strace
)
lint_packages=(
    git clang clang-format clang-tidy shellcheck black flake8 mypy
)

for more in "${root:?}"/scripts/packages.d/*.sh; do
    # shellcheck disable=SC1090
    [ ! -f "$more" ] || source "$more"
done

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
