# The GPU beside the CPU, and in a host: make validate SUITES=gpu FEATURES=cuda
build_c tests/gpu/host.c
status=0
CUDA_VISIBLE_DEVICES="" "$WORK/host" absent >"$WORK/output" 2>&1 || status=$?
((status != SKIPPED_STATUS)) || skip "the library has no GPU support; add FEATURES=cuda"
[[ $status == 0 && ! -s $WORK/output ]] ||
    { cat "$WORK/output"; fail "a missing GPU must be a plain error"; }

nvidia-smi --list-gpus 2>/dev/null || skip "there is no NVIDIA GPU"
run_silently ./host

needs_python FrEIA safetensors
PYTHONPATH=bindings/python:benches:tests/python:${PYTHONPATH:-} \
    "$python" -m unittest discover -s tests/gpu
