# The oldest and newest toolchains that kymo is tested with, and their installation. Sourced by ./dev.
# shellcheck shell=bash

# NAME SOURCE PACKAGE... A name is a kind and a version, and docs/versions.md lists them all.
# The source is conda-forge, the machine's own packages, or a Debian suite whose files are unpacked.
toolchains=(
    "clang-13 conda-forge clangxx=13 gxx_impl_linux-64=12 sysroot_linux-64=2.17"
    "clang-23 conda-forge clangxx=23 sysroot_linux-64=2.28"
    "gcc-12 conda-forge gcc_linux-64=12 gxx_linux-64=12 sysroot_linux-64=2.17"
    "gcc-16 conda-forge gcc_linux-64=16 gxx_linux-64=16 sysroot_linux-64=2.28"
    "jdk-8 conda-forge openjdk=8"
    "jdk-25 conda-forge openjdk=25"
    "go-1.16 conda-forge go-nocgo=1.16"
    "go-1.26 conda-forge go-nocgo=1.26"
    "rust-1.63 machine rustc"
    "rust-1.96 conda-forge rust=1.96"
    "python-3.9 conda-forge python=3.9 numpy"
    "python-3.10 conda-forge python=3.10 numpy"
    "python-3.11 conda-forge python=3.11 numpy"
    "python-3.12 conda-forge python=3.12 numpy"
    "python-3.13 conda-forge python=3.13 numpy"
    "python-3.14 conda-forge python=3.14 numpy"
    "python-3.15 conda-forge python=3.15"
    "python-3.13t conda-forge python-freethreading=3.13"
    "python-3.14t conda-forge python-freethreading=3.14"
    "glibc-2.17 conda-forge sysroot_linux-64=2.17"
    "glibc-2.41 trixie libc6 libc6-dev linux-libc-dev"
    "glibc-2.43 forky libc6 libc6-dev linux-libc-dev"
)

# The files of tests/scenarios that each kind runs.
declare -A scenarios_of=(
    [clang]="test_compilers.py test_debug_formats.py"
    [gcc]="test_compilers.py test_debug_formats.py"
    [jdk]=test_java.py
    [go]=test_go.py
    [rust]=test_rust.py
    [python]=test_python.py
    [glibc]=test_glibc.py
)

# The tests run as another user, who may be unable to reach the checkout.
matrix_folder=$(realpath -m "${KYMO_MATRIX_DIR:-${TMPDIR:-/tmp}/kymo-matrix-$(id -u)}")
conda_target=x86_64-conda-linux-gnu

# find_toolchain NAME: prints its row.
find_toolchain() {
    local row
    for row in "${toolchains[@]}"; do
        [ "${row%% *}" != "$1" ] || { echo "$row" && return; }
    done
    echo "dev: the matrix has no '$1'; it has: ${toolchains[*]%% *}" >&2
    return 2
}

# has_version NAME PREFIX: whether the toolchain there runs, and has the version in its name.
has_version() {
    local version=${1#*-} question
    case ${1%-*} in
    clang) question=(clang --version) ;;
    gcc) question=("$conda_target-gcc" --version) ;;
    jdk) question=(javac -version) ;;
    go) question=(go version) ;;
    rust) question=(rustc --version) ;;
    python) question=(python3 --version) version=${version%t} ;;
    glibc) question=(libc-version) ;;
    esac
    # Java 8 calls itself 1.8.
    [[ $("$2/bin/${question[0]}" "${question[@]:1}" 2>&1) =~ (\ |go|\ 1\.)"$version"([^0-9]|$) ]]
}

# unpack_debian PREFIX SUITE PACKAGE...: leaves the machine's own packages and lists as they are.
unpack_debian() (
    local prefix=$1 suite=$2 mirror package
    shift 2
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        grep -m 1 '/debian/$') || {
        echo "dev: apt has no Debian mirror from which to take $suite's $*" >&2
        return 1
    }
    mkdir -p "$prefix/apt/lists/partial" "$prefix/sysroot"
    cd "$prefix/apt"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >sources.list
    local apt=(apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)"
        -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Status=/dev/null -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
    "${apt[@]}" update
    "${apt[@]}" download "$@"
    for package in ./*.deb; do
        dpkg-deb --extract "$package" "$prefix/sysroot"
    done
    ln -sfn usr/lib "$prefix/sysroot/lib"
    ln -sfn usr/lib64 "$prefix/sysroot/lib64"
    rm -r "$prefix/apt"
)

# wrap_glibc PREFIX: makes a `cc` whose programs are built against that glibc, and run on it.
wrap_glibc() {
    local sysroot=$1/sysroot libraries objects loader
    [ -d "$sysroot" ] || sysroot=$1/$conda_target/sysroot
    libraries=$(dirname "$(find "$sysroot" -name libc.so.6 -print -quit)")
    objects=$(dirname "$(find "$sysroot" -name crt1.o -print -quit)")
    loader=$libraries/ld-linux-x86-64.so.2
    mkdir -p "$1/bin"
    printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' /usr/bin/gcc --sysroot="$sysroot" \
        -B"$objects" -L"$objects" -L"$libraries" \
        -Wl,--dynamic-linker="$loader",-rpath,"$libraries",--disable-new-dtags)" >"$1/bin/cc"
    printf '#!/bin/bash\nexec %q %q\n' "$loader" "$libraries/libc.so.6" >"$1/bin/libc-version"
    chmod 755 "$1/bin/cc" "$1/bin/libc-version"
    ln -sf cc "$1/bin/gcc"
}

# install_toolchain PREFIX NAME SOURCE PACKAGE...
install_toolchain() {
    local prefix=$1 name=$2 source=$3
    shift 3
    echo "dev: installing $name in $prefix" >&2
    case $source in
    machine) need_packages "$@" ;;
    conda-forge)
        command -v micromamba >/dev/null || {
            echo "dev: $name comes from conda-forge; install micromamba, and put it on PATH" >&2
            return 1
        }
        micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$@" </dev/null >&2
        ;;
    *) unpack_debian "$prefix" "$source" "$@" ;;
    esac
    [ "${name%-*}" != glibc ] || wrap_glibc "$prefix"
    has_version "$name" "$prefix" || {
        echo "dev: $source has no $name that runs; correct scripts/matrix.sh and docs/versions.md" >&2
        return 1
    }
}

# test_toolchain PYTHON NAME SOURCE PACKAGE...
test_toolchain() {
    local python=$1 name=$2 kind=${2%-*} prefix=$matrix_folder/$2 files
    [ "$3" != machine ] || prefix=/usr
    umask 022
    has_version "$name" "$prefix" || install_toolchain "$prefix" "${@:2}"
    export KYMO_MATRIX_BIN=$prefix/bin
    case $kind in
    clang) export KYMO_MATRIX_CC=$prefix/bin/clang KYMO_MATRIX_CXX=$prefix/bin/clang++ ;;
    gcc) export KYMO_MATRIX_CC=$prefix/bin/$conda_target-gcc KYMO_MATRIX_CXX=$prefix/bin/$conda_target-g++ ;;
    esac
    read -ra files <<<"${scenarios_of[$kind]}"
    "$python" -m pytest "${files[@]/#/tests/scenarios/}"
}

# test_matrix PYTHON [NAME...]: tests every toolchain, or those named. One that fails stops no other.
test_matrix() {
    local python=$1 name row rows=() words failures=()
    shift
    [ $# -gt 0 ] || set -- "${toolchains[@]%% *}"
    for name in "$@"; do
        row=$(find_toolchain "$name")
        rows+=("$row")
    done
    [ "$(uname -m)" = x86_64 ] || { echo "dev: the matrix's toolchains are for x86-64" >&2 && return 1; }
    (umask 022 && mkdir -p "$matrix_folder")
    [ -O "$matrix_folder" ] || {
        echo "dev: $matrix_folder is another user's; set KYMO_MATRIX_DIR to a folder of your own" >&2
        return 1
    }
    for row in "${rows[@]}"; do
        read -ra words <<<"$row"
        echo "dev: testing ${words[0]}" >&2
        # As a condition, the subshell would run on past its errors.
        set +e
        (
            set -e
            test_toolchain "$python" "${words[@]}"
        )
        # shellcheck disable=SC2181
        [ $? -eq 0 ] || failures+=("${words[0]}")
        set -e
    done
    [ ${#failures[@]} -eq 0 ] || { echo "dev: the matrix failed for: ${failures[*]}" >&2 && return 1; }
    echo "dev: the matrix passed for: $*"
}
