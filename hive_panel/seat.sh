# Runs inside the sandbox, in a seat's folder: `sh -c SCRIPT seat run COMMAND...` or `... seat collect`.
# An agent can plant hooks and filters in its clone, so the launcher never runs git there itself.
set -eu
root=$(pwd)
base=$HIVE_PANEL_BASE

# The launcher holds the other end of standard input. When it lets go or dies, so does this process group.
exec 3<&0 </dev/null
( (trap '' TERM; read -r _ <&3 || :; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 & )
exec 3<&-

export HOME="$root/home" PATH="$root/home/.local/bin:$PATH" GIT_CEILING_DIRECTORIES="$root"

# Prints the tree of the work folder as it stands. Findings count even if they are ignored.
snapshot() (
    export GIT_INDEX_FILE="$root/snapshot.index"
    cp -p .git/index "$GIT_INDEX_FILE" || git read-tree "$base"
    git add --all --ignore-errors >&2 || :
    git add --force -- ":(glob)$HIVE_PANEL_FINDINGS" 2>/dev/null || :
    git write-tree
)

run() {
    git clone --quiet --template= --branch agent-work origin.git work
    cd work
    git fetch --quiet origin 'refs/swarm-runs/*:refs/swarm-runs/*'
    if [ -e "$root/prompt.md" ]; then export HIVE_PANEL_PROMPT="$root/prompt.md"; fi
    if [ -e "$root/brief.md" ]; then
        export HIVE_PANEL_BRIEF="$root/brief.md" HIVE_PANEL_BRIEF_JSON="$root/brief.json"
    fi
    if [ -e "$root/setup" ]; then
        "$root/setup" || { status=$?; echo "panel: setup exited $status" >&2; exit "$status"; }
    fi
    start=$(snapshot)
    echo "$start" >"$root/started"
    exec "$@"
}

# Prints a line of commits, the main one first, and then a pack of all that they add to base.
collect() {
    read -r start <started
    cd work
    head=$(git rev-parse --quiet --verify 'HEAD^{commit}' || echo "$base")
    end=$(snapshot)

    # Commit what the agent left uncommitted, but not what only the setup script touched.
    export GIT_INDEX_FILE="$root/snapshot.index"
    git read-tree "$head"
    git diff-tree -r -z --name-only "$start" "$end" >"$root/touched"
    git diff-tree -r -z --name-only "$base" "$head" >>"$root/touched"
    git update-index --add --remove --replace -z --stdin <"$root/touched"
    tree=$(git write-tree)
    if [ "$tree" != "$(git rev-parse "$head^{tree}")" ]; then
        head=$(git commit-tree --no-gpg-sign -p "$head" -m "Keep the work that $HIVE_PANEL_AGENT left uncommitted" "$tree")
    fi

    set -- "$head" $(git rev-parse --quiet --verify refs/heads/agent-work || :) \
        $(git --git-dir=../origin.git rev-parse --quiet --verify refs/heads/agent-work || :)
    echo "$@"
    printf '%s\n' "$@" "^$base" |
        GIT_ALTERNATE_OBJECT_DIRECTORIES=../origin.git/objects git pack-objects --quiet --revs --stdout
}

"$@"
