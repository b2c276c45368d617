#!/usr/bin/env bash
# This folder holds the files that the manual's examples name. bin/ stands in for a cluster's commands.
set -eu
docs=$CHECKOUT/docs
cp "$docs/cases/leaked-isends/halo.c" "$docs/tutorial/heat.c" "$docs/plugins/match_entries.cpp" "$docs/lessons/01-handles/tiny.toml" .
cp "$docs/lessons/14-only-a-log/job.log" .
cp "$CHECKOUT/platforms/clusters/flat.xml" cluster.xml
cp "$CHECKOUT/tests/release/version-1/known.supp" .
cp "$CHECKOUT/tests/release/version-1/trace.hrt" earlier.hrt
cp -r "$docs/lessons/01-handles" 15-groups
ln -s "$CHECKOUT/traces" "$CHECKOUT/tests" .
mkdir grades submissions
headroom learn start 6 submissions/one
mpicc.mpich -g -o solver solver.c
smpicc -g -o program solver.c
