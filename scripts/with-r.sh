#!/bin/sh
# Runs a command that needs R. Without R it says so, which fails only in continuous integration.
command -v Rscript >/dev/null && exec "$@"
echo "NOT RUN, because there is no R and no micromamba, mamba or conda to install it: $*" >&2
[ "${CI:-}" != true ]
