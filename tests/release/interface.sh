#!/usr/bin/env bash
# Prints the names that users' scripts rely on: on each line an owner, and then its names.
set -euo pipefail

for command in $(headroom --complete '' | grep '^[a-z]'); do
  echo "$command $(headroom --complete "$command" - | paste -sd ' ')"
done
echo "trace-verbs $(headroom --complete trace '' | paste -sd ' ')"
echo "learn-verbs $(headroom --complete learn '' | paste -sd ' ')"
echo "lessons $(headroom --complete learn start '' | paste -sd ' ')"
echo "topics $(headroom --complete explain '' | sort -u | paste -sd ' ')"
echo "clusters $(headroom --complete run --platform '' | paste -sd ' ')"
echo "machine-names $(headroom --complete run --machine '' | paste -sd ' ')"
echo "profile-names $(headroom --complete profiles '' | paste -sd ' ')"
headroom profiles --reference | awk -F'`' '
  /^## / { printf "%s%s-keys", separator, substr($0, 4); separator = "\n" }
  /^\| key \|/ { declares = /meaning/ }
  declares && /^\| `/ { printf " %s", $2 }
  END { print "" }'
