# The Python export and the import, against live models of FrEIA and zuko.
python=${PYTHON:-python3}
for package in FrEIA zuko; do
    "$python" -c "import $package" 2>/dev/null || skip "$python lacks $package; set PYTHON"
done
PYTHONPATH=bindings/python:benches PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 \
    "$python" -m unittest discover -s tests/python
