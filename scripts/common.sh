# shellcheck shell=bash
# Sourced by the other scripts. BUILD_DIR chooses another build folder than build/.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(readlink -m "${BUILD_DIR:-$root/build}")

# configure [CMAKE_OPTION...]: a folder that is configured already keeps its generator.
configure() {
    local generator=()
    if [ ! -f "$build/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@"
}
