# Functions that install what the checks need. It is sourced, from the checkout's root.

install() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    [ -n "${is_updated-}" ] || "${as_root[@]}" apt-get update -q
    is_updated=yes
    "${as_root[@]}" apt-get install -qy --no-install-recommends "$1"
}

# Installs a Debian package, unless the program that it is for is there already.
need() {
    command -v "$1" >/dev/null || install "$2"
}

# Makes a virtual environment at this path, unless there is one, and sets `python` to its interpreter.
make_environment() {
    python=$1/bin/python
    [ "${OS-}" != Windows_NT ] || python=$1/Scripts/python
    [ ! -e "$1/pyvenv.cfg" ] || return 0
    if ! python3 -c 'import ensurepip' && command -v apt-get >/dev/null; then
        install python3-venv
    fi
    python3 -m venv "$1"
}

# Sets `python` to an interpreter with all that the Python tests and lints need.
need_python() {
    make_environment "$PWD/target/tools/python"
    "$python" -m pip install -q --no-compile -r crates/al-python/tests/requirements.txt
}
