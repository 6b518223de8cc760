# The inputs of the largest sizes are sparse files, and are not left for a backup to copy.
trap 'rm -rf "$WORK"' EXIT
cp -r tests/data/oversized "$WORK"
build_c tests/c/limits.c
run_silently ./limits
