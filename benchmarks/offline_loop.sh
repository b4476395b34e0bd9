#!/bin/sh
# The whole retraining loop from the installed wheel, with an empty model cache and no network but loopback.
# Linux only. Run it from the checkout: sh benchmarks/offline_loop.sh LABELLED_RUNS
# The wheel goes into a new environment, which borrows only its dependencies from .venv.
set -eu

if [ "$1" != --inside ]; then
    work=$(mktemp -d)
    cp "$1" "$work/labelled.jsonl"
    .venv/bin/python -m pip wheel --quiet --no-deps --wheel-dir "$work" .
    .venv/bin/python -m venv --without-pip "$work/venv"
    .venv/bin/python -m pip --python "$work/venv/bin/python" install --quiet --no-deps --no-index "$work"/*.whl
    packages='import sysconfig; print(sysconfig.get_path("purelib"))'
    .venv/bin/python -c "$packages" > "$("$work/venv/bin/python" -c "$packages")/dependencies.pth"
    cp "$0" "$work/loop.sh"
    cd "$work"
    exec env -i HOME="$work" PATH="$work/venv/bin:$PATH" unshare --map-root-user --net sh loop.sh --inside
fi

python - <<'PYTHON'
import fcntl, socket, struct, sys
import hive_model, judge_training

SET_FLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
print("Interfaces:", *(name for _, name in socket.if_nameindex()))
assert all(package.__file__.startswith(sys.prefix) for package in (hive_model, judge_training))
PYTHON

hive-judge replay --board run.db > /dev/null
hive-judge export run.db --out exported.jsonl
hive-judge label exported.jsonl --to-csv sheet.csv
python - <<'PYTHON'
import csv
from judge_training.runs import load_runs
from judge_training.runs.playback import EXAMPLE

shared = {message.text: message.share for message in load_runs(EXAMPLE)[0].messages}
rows = [row for row in csv.DictReader(open("sheet.csv", encoding="utf-8-sig")) if row["question"] == "share"]
open("filled.csv", "w").write("id;label\n" + "".join(f"{r['id']};{shared.get(r['text'], '')}\n" for r in rows))
PYTHON
hive-judge label exported.jsonl --from-csv filled.csv
hive-judge train exported.jsonl labelled.jsonl --out my-judge || [ $? = 3 ]

hive-judge serve > serve.log &
server=$!
hive-judge label exported.jsonl --no-browser > label.log &
page=$!
trap 'kill $server $page' EXIT
until grep -q http serve.log && grep -q http label.log; do kill -0 $server $page; sleep 1; done
python -c 'import httpx, sys; httpx.get(sys.argv[1]).raise_for_status()' "$(grep -o 'http.*' label.log)"
hive-judge model use my-judge
hive-judge ask publish "The disk is full." --judge http://127.0.0.1:8700
hive-judge model rollback
echo "The loop ran offline. Its files are in $PWD"
