#!/usr/bin/env bash
# Checks that sortie connects to a loopback HTTPS server only if its certificate is trusted.
# apt: openssl
set -euo pipefail

temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cp .ci/checks/workers_https.py "$temp_directory"
cd "$temp_directory"

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=loopback \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
    -keyout key.pem -out certificate.pem 2>/dev/null

exec 3< <(exec "$PYTHON" workers_https.py 2>/dev/null)
server_pid=$!
trap 'kill "$server_pid"; rm -rf "$temp_directory"' EXIT
read -r port <&3

cat >plan.toml <<PLAN
fields.name.partitions.any.text = { length = "1..40" }

[target]
http = { url = "https://127.0.0.1:$port/", json = { name = "{name}" }, output = "/name" }
echo = "name"
PLAN
run_command=("$SORTIE" --store sortie.db run plan.toml --only random -n 20)

SSL_CERT_FILE=certificate.pem "${run_command[@]}"

exit_code=0
"${run_command[@]}" >report 2>&1 || exit_code=$?
cat report
[ "$exit_code" -eq 3 ]
grep -q certificate report
