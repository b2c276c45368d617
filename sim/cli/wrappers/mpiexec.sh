#!/bin/sh
# Starts a program as mpiexec does, under the profile in HEADROOM_PROFILE.
headroom=$(dirname "$(readlink -f "$0")")/headroom
case ${1-} in
  --version | -version | -V) exec "$headroom" --version ;;
  --help | -help | -h) exec "$headroom" mpiexec --help ;;
esac
exec "$headroom" mpiexec -- "$@"
