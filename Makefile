PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test kernel-test release-test oldest-test lint bench pictures

install: .venv/.with-heic .venv/.with-opencv

demo: install
	$(BIN)/eigenfaces demo --out outputs

# One thread for each process: with more, they compete for the cores and gain nothing.
test: .venv/.with-test
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto

# The tests of numerical results again, with the sums of another processor.
KERNEL ?= Haswell
kernel-test: .venv/.with-test
	OPENBLAS_CORETYPE=$(KERNEL) OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto \
		tests/compatibility tests/model tests/pca tests/recognition \
		tests/data/test_alignment.py tests/data/test_cascade.py \
		tests/data/test_placing.py --ignore tests/model/test_cluster.py \
		--ignore tests/recognition/test_accuracy.py

release-test: .venv/.with-test
	$(BIN)/pytest -q -m release

oldest-test:
	$(PYTHON) -m venv --clear .venv-oldest
	sed -n 's/^.*"\([a-z][a-z0-9-]*\)\(\[.*\]\)\{0,1\}>=\([0-9.]*\).*/\1==\3/p' pyproject.toml > .venv-oldest/lowest.txt
	.venv-oldest/bin/python -m pip install --quiet --constraint .venv-oldest/lowest.txt --editable ".[test]"
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv-oldest/bin/pytest -q --numprocesses auto

lint: .venv/.with-test .venv/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pictures: .venv/.with-test
	$(BIN)/python -m docs.draw_pictures $(ONLY)

bench: .venv-bench/.ready
	.venv-bench/bin/python -m benchmarks $(ONLY)

# The peers need another build of OpenCV, which would overwrite the one in .venv.
.venv-bench/.ready: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --editable ".[bench]"
	.venv-bench/bin/python -m compileall -q eigenfaces
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml.
.venv/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q eigenfaces
	touch $@
