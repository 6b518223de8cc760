# The Python export and the import, against live models of FrEIA and zuko.
needs_python FrEIA zuko
PYTHONPATH=bindings/python:benches "$python" -m unittest discover -s tests/python
