#!/usr/bin/env bash
# An agent that needs no program but curl. It joins a run, says one thing, and prints what its siblings find.
# Start the run first, as "From any language" in docs/hub.md shows.
#
#   HIVE_JUDGE_TOKEN=$(cat ~/.hive-judge/token) bash agent.sh RUN NAME FOCUS MESSAGE
set -euo pipefail
(($# == 4)) || { echo "usage: agent.sh RUN NAME FOCUS MESSAGE" >&2; exit 2; }
url="${HIVE_JUDGE_URL:-http://127.0.0.1:8700}/v1/runs/$1"
token="$HIVE_JUDGE_TOKEN"

# The token goes in by standard input, where `ps` cannot see it.
call() {
  local answer
  answer=$(curl --silent --show-error --fail-with-body --header @- "$url/$1" "${@:2}" <<<"Authorization: Bearer $token") ||
    { echo "$answer" >&2; return 1; }
  printf '%s' "$answer"
}

json() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  text=${text//$'\n'/\\n}
  printf '"%s"' "${text//[[:cntrl:]]/ }"
}

# Joining takes the hub's token, and gives one that speaks only as this agent.
joined=$(call agents --data-raw "{\"name\": $(json "$2"), \"focus\": $(json "$3")}")
token=${joined##*\"token\":\"}
token=${token%%\"*}

call say --data-raw "{\"text\": $(json "$4")}" >/dev/null

# The items as text, then their ids in brackets. They come again until they are acknowledged.
inbox=$(call "inbox?wait=30" --header "Accept: text/plain" --write-out '[%header{hive-items}]')
printf '%s' "${inbox%\[*}"
call ack --data-raw "{\"items\": [${inbox##*\[}}"
