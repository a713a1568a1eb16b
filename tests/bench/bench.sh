#!/usr/bin/env bash
# Runs the benchmarks, and turns their results into tables and plots. CMake puts this script beside the programs.
set -euo pipefail
bin=$(dirname "$(readlink -f "$0")")
source_tree='@PROJECT_SOURCE_DIR@'
export LD_LIBRARY_PATH=$bin/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

parts=()
declare -A command_of quick_options_of
# part NAME COMMAND QUICK_OPTIONS
part() {
    parts+=("$1")
    command_of[$1]=$2
    quick_options_of[$1]=${3:-}
}
part tasks 'bench_tasks --filter empty|metg|replayed|latency' '--milliseconds 2'
part growth 'bench_tasks --filter growth' '--growth 100000 --filter 100,000.tasks'
part features 'bench_features --repetitions 2' '--handles 1000'
part footprint 'bench_footprint'
part compile 'bench_footprint --compile'
part starpu 'bench_starpu' '--tasks 2000'
part dense 'bench_dense --runs 1' '--size 1001'
part sparse 'bench_sparse --runs 2' '--filter 100,00'
part matrix-market 'bench_signals --runs 1' '--entries 400000'
part mpi 'bench_mpi --runs 1' '--size 2048 --played 100 --rounds 2000 --mib 16'
part opencl 'bench_opencl --repetitions 2' '--tasks 2000 --slow-tasks 200'
part opencl-sparse 'bench_sparse --opencl --repetitions 1' '--filter axpy,.100,00'
part gpu 'bench_gpu --repetitions 2' '--mib 32'
part gpu-cholesky 'bench_gpu_cholesky --repetitions 1' '--filter 8,192'
part gpu-cholesky-capped 'bench_gpu_cholesky --repetitions 1 --runs 2 --size 32768 --device-memory 1024 --starpu-tile 2048' '--runs 1'
part gpu-dense 'bench_dense --gpu --repetitions 1 --runs 2 --size 4099 12288' '--filter 4,099'
part gpu-sparse 'bench_sparse --gpu --repetitions 1' '--filter 100,00'
part gpu-random 'bench_signals --fill 1048576 268435456' '--filter 1,048'
part gpu-starpu 'bench_starpu --gpu --repetitions 1' '--tasks 2000'
part scheduling 'bench_scheduling --runs 2' '--tile 256 --filter policies$'
part tool 'bench_tool' '--tasks 50000'

usage() {
    cat <<EOF
Usage: bench [option...] [part...] [-- option of the programs...]
Runs the parts, or all, and skips those whose hardware is missing.

  --quick            small sizes and one repetition
  --out FOLDER       where the results, report.md and its plots go; by default, bench-results beside bin
  --publish MACHINE  also put the results in docs/results/MACHINE, and rewrite the tables and plots of the manual
  --from FOLDER      run nothing, and take the results that another run left there
  --pack FOLDER      run nothing, and copy the programs there, to be run on another machine as FOLDER/bin/bench

Parts: $(fold -s -w 110 <<<"${parts[*]}")
EOF
}

refuse() {
    echo "bench: $*" >&2
    exit 2
}

# The other machine supplies what has to match its hardware: CUDA, OpenCL, MPI, hwloc and OpenBLAS.
pack() {
    mkdir -p "$1/bin" "$1/lib"
    cp "$bin"/bench "$bin"/bench_* "$1/bin"
    { ldd "$bin"/bench_* | awk '$1 ~ /^lib(yoke|fmt|starpu|scalapack|clblast)/ { print $3 }'; echo '@llvm_openmp@'; } |
        grep '^/' | sort -u | xargs -d '\n' cp -L -t "$1/lib"
    strip --strip-unneeded "$1"/bin/bench_* "$1"/lib/*
}

describe_machine() {
    local processor gpu
    processor=$(LC_ALL=C lscpu | sed -n 's/^Model name: *//p' | head -1)
    gpu=$(nvidia-smi --query-gpu=name --format=csv,noheader -i 0 2>/dev/null) || gpu=
    echo "$processor with $(nproc) threads${gpu:+ and $gpu}"
}

run_part() {
    local name=$1 draft=$out/$1.draft words status=0 start=$SECONDS
    read -ra words <<<"${command_of[$name]} ${quick:+--repetitions 1 ${quick_options_of[$name]}}"
    words+=("${extra[@]}")
    printf '\n== %s\n' "$name"
    [[ -x $bin/${words[0]} ]] || { echo "Skipped: ${words[0]} is not in this build"; return; }
    local missing # such as the GPU's driver
    missing=$(ldd "$bin/${words[0]}" | awk '/not found/ { print $1 }' | sort -u | paste -sd ' ')
    [[ -z $missing ]] || { echo "Skipped: this machine has no $missing"; return; }
    "$bin/${words[0]}" "${words[@]:1}" --results "$draft" || status=$?
    ((status == 0 || status == 77)) || failed+=("$name")
    # A part that has no figure at all must not replace one that has.
    if grep -qsP '\t(rival|reference)\t\d' "$draft"; then
        printf 'command\t%s\nmachine\t%s\n' "$(printf '%s\n' "${words[@]}" | sed "/[|$^ ]/s/.*/'&'/" | paste -sd ' ')" \
            "$machine" >>"$draft"
        mv "$draft" "$out/$name.tsv"
        measured+=("$out/$name.tsv")
        echo "== $name took $((SECONDS - start)) s"
    fi
    rm -f "$draft"
}

block() {
    printf '\n<!-- bench %s -->\n<!-- end -->\n' "$*"
}

write_report() {
    local file name
    {
        echo "# Benchmarks"
        block score . 20
        for file in "$out"/*.tsv; do
            name=$(basename "$file" .tsv)
            printf '\n## %s\n' "$name"
            block tables "$name"
            block plot "$name" "$name.svg"
        done
    } >"$out/report.md"
    "$bin/bench_report" "$out" "$out/report.md"
    printf '\nThe tables and plots are in %s\n' "$(readlink -f "$out/report.md")"
}

publish() {
    local results=$source_tree/docs/results
    mkdir -p "$results/$1"
    install -m 644 -t "$results/$1" "${measured[@]}"
    "$bin/bench_report" "$results" "$source_tree/README.md" "$source_tree/docs/performance.md"
    echo "Rewrote README.md and docs/performance.md"
}

quick='' out=$bin/../bench-results published='' from='' chosen=() extra=() measured=() failed=()
while (($# > 0)); do
    [[ $1 != --@(out|publish|from|pack) || -n ${2:-} ]] || refuse "$1 needs a value"
    case $1 in
    --quick) quick=yes ;;
    --out) out=$2 && shift ;;
    --publish) published=$2 && shift ;;
    --from) from=$2 && shift ;;
    --pack) pack "$2"; exit ;;
    -h | --help) usage; exit ;;
    --) extra=("${@:2}") && break ;;
    *) [[ " ${parts[*]} " == *" $1 "* ]] || refuse "there is no part or option '$1'; try --help"; chosen+=("$1") ;;
    esac
    shift
done
if [[ -n $published ]]; then
    [[ $published =~ ^[[:alnum:]_-]+$ ]] || refuse "a machine's name has only letters, digits, '_' and '-'"
    [[ -z $quick ]] || refuse "the figures of a quick run are not for publishing"
    [[ -f $source_tree/docs/performance.md ]] || refuse "the manual is not here; publish with --from where this was built"
fi

mkdir -p "$out"
if [[ -n $from ]]; then
    measured=("$from"/*.tsv)
    [[ -f ${measured[0]} ]] || refuse "$from holds no results"
    [[ $from -ef $out ]] || install -m 644 -t "$out" "${measured[@]}"
else
    machine=$(describe_machine)
    printf 'Machine: %s\nPeers found: %s\nPeers missing: %s\n' "$machine" "@peers_found@" "@peers_missing@"
    ((${#chosen[@]} > 0)) || chosen=("${parts[@]}")
    for name in "${chosen[@]}"; do run_part "$name"; done
fi
if ((${#measured[@]} > 0)); then
    write_report
    [[ -z $published ]] || publish "$published"
fi
((${#failed[@]} == 0)) || { echo "bench: failures in ${failed[*]}" >&2; exit 1; }
