# shellcheck shell=bash
# Puts the tools that the build and the tests need on PATH, installing those that are missing.
# Sourced from the top of the checkout. What it installs lives in one cache outside the checkout.

TOOL_CACHE=${SLURMSCOPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/slurmscope}
WASM_TARGET=wasm32-unknown-unknown
CONDA_RUST=1.96.0
MDBOOK=0.5

say() { echo "==> $*" >&2; }
fail() { echo "error: $*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }
use_cached() { [ ! -d "$TOOL_CACHE/$1/bin" ] || export PATH="$TOOL_CACHE/$1/bin:$PATH"; }

# from_conda FOLDER PACKAGE...; fails if there is no conda client.
from_conda() {
    local folder=$1 client
    shift
    for client in micromamba mamba conda; do
        have "$client" || continue
        say "Installing $* from conda-forge into $TOOL_CACHE/$folder"
        "$client" create --quiet --yes --prefix "$TOOL_CACHE/$folder" --override-channels --channel conda-forge "$@" >&2 || return
        use_cached "$folder"
        return
    done
    return 1
}

# from_crates FOLDER ARGUMENT...
from_crates() {
    local folder=$1
    shift
    say "Compiling $1 into $TOOL_CACHE/$folder, which takes some minutes"
    cargo install --root "$TOOL_CACHE/$folder" "$@" >&2
    use_cached "$folder"
}

# need_debian PROGRAM PACKAGE
need_debian() {
    have "$1" && return
    have apt-get || fail "$1 is missing: install $2"
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    say "Installing $2 with apt-get"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$2" >&2
}

has_wasm_target() { have rustc && [ -d "$(rustc --print target-libdir --target $WASM_TARGET)" ]; }

need_rust() {
    has_wasm_target && return
    use_cached rust
    has_wasm_target && return
    if have rustup; then
        say "Asking rustup for the $WASM_TARGET target"
        RUSTUP_MAX_RETRIES=0 rustup target add $WASM_TARGET >&2 && return
    fi
    from_conda rust "rust=$CONDA_RUST" "rust-std-$WASM_TARGET=$CONDA_RUST" ||
        fail "Rust with the $WASM_TARGET target is missing: install rustup or micromamba"
}

need_trunk() {
    use_cached trunk
    have trunk && have wasm-opt && return
    from_conda trunk trunk binaryen && return
    have trunk || from_crates trunk trunk --locked
    need_debian wasm-opt binaryen
}

# The book's template is written for this series.
need_mdbook() {
    use_cached mdbook
    have mdbook && [[ $(mdbook --version) = "mdbook v$MDBOOK."* ]] && return
    from_conda mdbook "mdbook=$MDBOOK" || from_crates mdbook mdbook --version "^$MDBOOK" --locked
}

# The program and the library must be of exactly the same version.
need_wasm_bindgen() {
    local version
    version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
    use_cached wasm-bindgen
    have wasm-bindgen && [ "$(wasm-bindgen --version)" = "wasm-bindgen $version" ] && return
    # A light optimisation compiles in half the time.
    CARGO_PROFILE_RELEASE_OPT_LEVEL=1 from_crates wasm-bindgen wasm-bindgen-cli --version "$version" --no-default-features
}

need_node_modules() {
    use_cached node
    have npm || from_conda node nodejs || fail "Node.js 20 or later is missing"
    [ node_modules/.package-lock.json -nt package-lock.json ] && return
    say "Installing the npm packages"
    npm ci --no-audit --no-fund >&2
}

need_web_tools() {
    need_rust
    need_trunk
    need_mdbook
    need_wasm_bindgen
    need_node_modules
    need_debian xz xz-utils
}

need_python_tools() {
    local wanted=tests/requirements.txt folder=$TOOL_CACHE/python
    need_debian python3 python3-venv
    if ! cmp -s $wanted "$folder/requirements.txt"; then
        say "Installing the Python packages of $wanted into $folder"
        python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement $wanted >&2
        cp $wanted "$folder/requirements.txt"
    fi
    use_cached python
}

need_test_tools() {
    need_web_tools
    need_python_tools
    need_debian cc gcc
    need_debian shellcheck shellcheck
    need_debian chromium chromium
    need_debian firefox-esr firefox-esr
}
