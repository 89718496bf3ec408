# The Python package, installed from a wheel into a virtual environment outside the checkout.
# shellcheck shell=bash disable=SC2154

cuda_loader=$root/build/tests/python/loaders/cuda

# use_wheel DRIVER: the first case installs the wheel. PyOpenCL and cv2 are those of another environment.
use_wheel() {
    use_driver "$1"
    venv="$scratch/a venv"
    local tools=$root/build/python/wheel-test
    if [[ ! -d $venv ]]; then
        "$tools/bin/python" -m venv --without-pip "$venv"
        "$tools/bin/pip" --python "$venv/bin/python" install -q --no-index "$root"/build/tests/python/*.whl
        realpath "$tools"/lib/python*/site-packages >"$(echo "$venv"/lib/python*/site-packages)/clients.pth"
    fi
    cp "$here/client.py" .
    export HOME=$PWD OPENCV_OPENCL_DEVICE=:CPU:
    # PoCL needs the linker, but no oclshim command may be found this way.
    PATH=/usr/bin:/bin
    if command -v oclshim; then skip "an oclshim command is installed in /usr/bin, and would hide a missing worker"; fi
}

client() { "$venv/bin/python" client.py "$@"; }

# Debian's PyOpenCL is linked to the loader on the library path. The wheel's has its own.
debian_client() { PYTHONPATH=$(echo "$venv"/lib/python*/site-packages) /usr/bin/python3 client.py "$@"; }

# check_cold_then_warm PROGRAMS COMMAND...
check_cold_then_warm() {
    prints "hits=0 misses=$1 bypasses=0" "${@:2}"
    "$venv/bin/oclshim" cache wait
    rm -rf .cache/pocl
    prints "hits=$1 misses=0 bypasses=0" "${@:2}"
}

test_pyopencl_and_cv2_share_a_process_and_get_warm_on_pocl() {
    use_wheel pocl
    check_cold_then_warm 2 client enable import:pyopencl cv2 pyopencl
    prints "enabled=True hits=2 misses=0" client enable cv2 pyopencl
    prints "enabled=True hits=1 misses=0" client import:pyopencl enable pyopencl
    [[ -z $(find .cache -path '*/opencv/*' -name '*.bin') ]]
}

test_a_loader_without_layers_is_reached_through_the_forwarder() {
    use_wheel pocl
    export LD_LIBRARY_PATH=$cuda_loader
    check_cold_then_warm 1 debian_client enable pyopencl
    prints "enabled=True enabled=True hits=1" debian_client enable import:pyopencl enable pyopencl
    check_cold_then_warm 1 client enable cv2
    prints "hits=1 misses=0" "$venv/bin/oclshim" run -- env "PYTHONPATH=$(echo "$venv"/lib/python*/site-packages)" \
        /usr/bin/python3 client.py pyopencl
    prints "which runs no layers" debian_client import:pyopencl enable
}

test_a_bundled_loader_without_layers_is_reached_too() {
    use_wheel pocl
    cp -r "$root"/build/python/wheel-test/lib/python*/site-packages/pyopencl .
    cp "$cuda_loader/libOpenCL.so.1" pyopencl/.libs/libOpenCL-*
    prints "enabled=True hits=0 misses=1" client enable pyopencl
    "$venv/bin/oclshim" cache wait
}

test_a_call_that_comes_too_late_says_so_and_changes_nothing() {
    use_wheel pocl
    client count-platforms enable show:PYOPENCL_NO_CACHE >out 2>warnings
    prints "enabled=False PYOPENCL_NO_CACHE=None hits=0" cat out
    prints "RuntimeWarning: oclshim: enable() came too late, because OpenCL has started" cat warnings
    prints "OpenCV's own cache stays on" client import:cv2 enable
    lacks Warning client enable count-platforms enable
    lacks Warning "$venv/bin/oclshim" run -- "$venv/bin/python" client.py count-platforms enable
}

test_other_caches_are_switched_off_only_where_ours_stores() {
    use_wheel pocl
    local steps=(enable show:PYOPENCL_NO_CACHE show:OPENCV_OPENCL_CACHE_ENABLE)
    prints "CACHE=1 OPENCV_OPENCL_CACHE_ENABLE=0" client "${steps[@]}"
    PYOPENCL_NO_CACHE=0 prints "CACHE=0 OPENCV_OPENCL_CACHE_ENABLE=0" client "${steps[@]}"
    OCLSHIM_CACHE=off prints "CACHE=None OPENCV_OPENCL_CACHE_ENABLE=None" client "${steps[@]}"
    OCLSHIM_CACHE_SIZE=lots prints "RuntimeWarning: oclshim: OCLSHIM_CACHE_SIZE" client "${steps[@]}"
    OCLSHIM_LOADER=/nowhere prints "enabled=False PYOPENCL_NO_CACHE=None" client "${steps[@]}"
}

test_the_main_process_of_a_container_finishes_its_stores() {
    use_wheel pocl
    local container=(unshare --map-current-user --keep-caps --pid --fork --kill-child --mount-proc)
    "${container[@]}" true || skip "this user may not make a PID namespace"
    prints "hits=0 misses=1" "${container[@]}" "$venv/bin/python" client.py enable pyopencl
    prints "hits=1 misses=0" "${container[@]}" "$venv/bin/python" client.py enable pyopencl
}

test_the_command_passes_on_the_status_the_variables_and_the_signal_settings() {
    use_wheel pocl
    [[ $("$venv/bin/oclshim" run -- sh -c 'exit 7' || echo $?) == 7 ]]
    prints "$("$stage/bin/oclshim" --version)" "$venv/bin/python" -m oclshim --version
    lacks LC_CTYPE env -u LANG -u LC_ALL -u LC_CTYPE "$venv/bin/oclshim" run -- env
    local ignored=(grep SigIgn /proc/self/status)
    prints "$(env --default-signal "${ignored[@]}")" env --default-signal "$venv/bin/oclshim" run -- "${ignored[@]}"
}

test_the_counters_are_those_of_the_header() {
    use_wheel pocl
    diff <(sed -n 's/^#define OCLSHIM_COUNTER_//p' "$stage/include/oclshim.h" | tr '[:upper:]' '[:lower:]') \
        <("$venv/bin/python" -c 'import oclshim; [print(name, n) for n, name in enumerate(list(oclshim.stats())[1:])]')
}
