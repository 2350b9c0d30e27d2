#!/usr/bin/env bash
# Install labkit from a wheel and then from a git URL, without Dask or the checkout. Each time, run
# every command from another folder.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

labkit() {
    echo "$1" >>commands-run
    "$scratch/venv/bin/labkit" "$@"
}

check_lab() {
    echo lab >>commands-run
    JUPYTER_RUNTIME_DIR=$PWD/jupyter "$scratch/venv/bin/labkit" lab --no-browser 2>lab.log &
    for _ in $(seq 120); do grep -qs 'is running at' lab.log && break || sleep 0.5; done
    kill $!
    grep -q 'is running at' lab.log
    test -s labkit-notebooks/explore.ipynb
}

# The arguments name the studies to reproduce; with none, all.
run_every_command() {
    local data server
    data=$("$scratch/venv/bin/python" -c 'from labkit.files import bundled; print(bundled("data"))')
    [[ $data == "$scratch"/venv/* ]]
    cp -r "$data/examples/shop" "$checkout/tests/commands/ide/scripted_server.py" .
    server="$scratch/venv/bin/python -S $PWD/scripted_server.py counts $PWD"

    labkit doctor
    labkit list
    labkit read "$data/examples/default.log"
    labkit compare true true --rounds 3
    labkit profile shop/Main.hs --only heap --ghc 9.12.1 --no-report
    labkit rebuilds shop --edit Main.hs --no-advice --rounds 1 --ghc 9.12.1 --no-report
    labkit bench shop --rounds 3 --ghc 9.12.1 --no-report -- Main
    labkit ide shop --server "$server" --script starts --rounds 1 --idle-after 0.1 --no-report
    labkit splice-plugin --ghc 9.12.1
    cp "$(labkit example-server)" cache
    labkit tune --runs 12 --no-report --load './cache load {port} 200' -- ./cache serve {port} 500
    labkit run recompilation -p redraw "$data/recorded/recompilation"
    labkit reproduce "$@" --scale smoke --out reports
    labkit publish reports/parallel_gc --out site
    compgen -G "site/parallel_gc/charts/*.png"
    check_lab
    diff <("$scratch/venv/bin/labkit" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p') \
        <(sort -u commands-run)
}

"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir . "$checkout"
venv/bin/pip install --quiet --constraint "$checkout/constraints.txt" labkit-*.whl
mkdir from-wheel from-git
cd from-wheel
run_every_command >printed
echo "The wheel works."

cd ../from-git
../venv/bin/pip install --quiet --no-deps --force-reinstall "git+file://$checkout"
run_every_command parallel_gc >printed
echo "The git URL works."
