# The shared cache under Wine: a folder, and a web server that runs on the host.
# shellcheck shell=bash disable=SC2154

oclshim() { wine "$root/build/ports/windows/stage/bin/oclshim.exe" "$@" </dev/null; }

# on MACHINE ARGUMENT...: runs the command with that machine's cache.
on() { OCLSHIM_CACHE_DIR=$1 oclshim "${@:2}"; }

set_up() {
    use_driver mock
    unset http_proxy HTTP_PROXY all_proxy ALL_PROXY
    oclshim keygen fleet.key >fleet.pub
    export OCLSHIM_REMOTE_TRUST=fleet.pub OCLSHIM_REMOTE_SIGNING_KEY=fleet.key OCLSHIM_REMOTE_TIMEOUT=60s
    echo 'kernel void k(global int *o) { o[0] = 1; }' >k.cl
}

test_folder_shares_entries_until_their_key_is_retired() {
    set_up
    export OCLSHIM_REMOTE='.\our store'
    prints "1 built" on a build k.cl
    on a cache wait
    prints "uploads: 1" on a cache stats
    lacks "1 built" on b build k.cl
    prints "hits: 1" on b cache stats
    OCLSHIM_REMOTE="file:///Z:$PWD/our%20store" prints "1 entry pulled" on c cache pull
    oclshim keygen new.key >fleet.pub
    OCLSHIM_REMOTE=off prints "1 built" on b build k.cl
}

test_machines_that_start_together_build_once_through_a_folder() {
    set_up
    export OCLSHIM_REMOTE=Z:${PWD//\//\\}\\store OCLSHIM_CACHE_WAIT=10m MOCK_JOURNAL=$PWD/journal
    for machine in a b c; do
        on "$machine" build k.cl &
    done
    wait -n && wait -n && wait -n
    [[ $(grep -c build-source journal) == 1 ]]
}

test_site_is_read_through_passing_faults() {
    set_up
    on vendor build k.cl
    on vendor cache push --site site
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    printf '503 1 signed\ndrop 1 signed\n' >"faults-$port"
    python3 "$root/tests/suites/remote/proxy.py" "$port" http &
    trap 'kill $!' EXIT
    until (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do kill -0 $! && sleep 0.1; done
    export OCLSHIM_REMOTE=http://127.0.0.1:$port
    lacks "1 built" on a build k.cl
    prints "hits: 1" on a cache stats
    [[ $(grep -c signed requests) == 3 ]]
    prints "1 entry pulled" on b cache pull
}
