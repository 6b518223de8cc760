# The files for other tools, read back by those tools.
needs_python arviz getdist pandas safetensors

build_c tests/c/export.c
run_silently ./export
cd "$WORK"
"$python" -m unittest discover --buffer -s "$ROOT/tests/exports"
