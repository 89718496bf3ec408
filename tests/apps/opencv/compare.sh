#!/usr/bin/env bash
# Runs each workload unedited, then ported, then ported again. OpenCV falls back to the CPU silently,
# so beside comparing the output, it counts the programs that reach oclshim.
# Usage: compare.sh OUTPUT_FOLDER
set -euo pipefail
out=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export HOME=$work XDG_CACHE_HOME=$work OPENCV_OPENCL_DEVICE=':GPU|CPU:'
unset "${!OCLSHIM_@}"

# For each workload, the programs that it must build.
declare -A programs=(
    [anisodiff]=ximgproc/anisodiff
    [gpc]=optflow/sparse_matching_gpc
    [hash_tsdf]="rgbd/hash_tsdf rgbd/tsdf_functions"
    [icp]="rgbd/icp rgbd/kinfu_frame"
    [kcf]=tracking/tmm
    [motempl]=optflow/updatemotionhistory
    [pcaflow]="<source>"
    [retina]=bioinspired/retina_kernel
    [sample]=simple
    [superres]=superres/superres_btvl1
    [tsdf]="rgbd/tsdf rgbd/tsdf_functions"
    [tvl1]=optflow/optical_flow_tvl1
)

# run WORKLOAD stock|ported NAME: leaves NAME.out and NAME.log.
run() {
    local command=("$out/$2/modules" "$1")
    [[ $1 != sample ]] || command=("$out/$2/sample")
    : >"$3.log"
    OCLSHIM_CACHE_DIR=$PWD/cache OCLSHIM_LOG=$3.log OPENCV_OPENCL_CACHE_DIR=$PWD/opencv-$2/ \
        timeout 300 "${command[@]}" >"$3.out" &&
        OCLSHIM_CACHE_DIR=$PWD/cache "$out/../../stage/bin/oclshim" cache wait >/dev/null
}

check() {
    run "$workload" stock stock && run "$workload" ported cold && run "$workload" ported warm || return 1
    local builds name
    builds=$(grep -c '^oclshim: miss' cold.log)
    grep -q '^result ' stock.out || { echo "it gave no result" && return 1; }
    diff stock.out cold.out && diff stock.out warm.out || return 1
    for name in ${programs[$workload]}; do
        grep '^oclshim: miss' cold.log | grep -qF "$name" || { echo "$name did not reach oclshim" && return 1; }
        [[ -z $(find opencv-ported -name "${name/\//--}_*") ]] || { echo "OpenCV built $name" && return 1; }
    done
    if grep -qv '^oclshim: hit' warm.log || (($(grep -c '^oclshim: hit disk' warm.log) != builds)); then
        echo "the second run did not load all $builds programs" && return 1
    fi
    printf '%-10s equal output; %d compiled by oclshim, and none on the second run\n' "$workload" "$builds"
}

failed=0
for workload in $(printf '%s\n' "${!programs[@]}" | sort); do
    mkdir -p "$work/$workload"/opencv-{stock,ported}
    cd "$work/$workload"
    if ! check; then
        echo "FAILED $workload; the first lines of its logs:" && head -n 5 ./*.log
        failed=$((failed + 1))
    fi
done
echo "$((${#programs[@]} - failed)) passed, $failed failed, 0 skipped"
((failed == 0))
