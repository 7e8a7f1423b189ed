#!/bin/sh
# A whole study with curl and jq.
set -eu
studies=${ASKTELL_SERVER:-http://127.0.0.1:8080}/v1/studies

post() {
    curl -sS --fail-with-body "$studies$1" --json "$2"
}

post "" '{
  "name": "parabola",
  "parameters": [{"name": "x", "type": "float", "min": -2, "max": 2}],
  "outcomes": [{"name": "loss", "goal": "minimize"}],
  "max_trials": 12
}' >/dev/null

while :; do
    reply=$(post /parabola/ask '{"worker": "shell"}')
    result=$(printf %s "$reply" | jq '.trials[] | {trial: .id, outcomes: {loss: pow(.params.x - 1; 2)}}')
    [ -n "$result" ] || break
    post /parabola/tell "$result" >/dev/null
done

curl -sS --fail-with-body "$studies/parabola/best" | jq '.trials[0] | {params, outcomes}'
