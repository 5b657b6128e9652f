# With ROS 2 sourced, these run on it. Without, they run in .venv, on ROS 2 from wheels.
VENV := .venv
INSTALLED := $(VENV)/installed

ifeq ($(and $(ROS_DISTRO),$(shell python3 -c "import rclpy; print(1)" 2>/dev/null)),)
PYTHON := $(VENV)/bin/python
READY := $(INSTALLED)
else
PYTHON := PYTHONPATH="$(CURDIR):$$PYTHONPATH" python3
READY :=
endif

.PHONY: demo test lint setup bench

demo: setup
	$(PYTHON) -m wrench_tools demo

test: setup
	$(PYTHON) -m pytest

lint: $(INSTALLED)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	env -u PYTHONPATH $(VENV)/bin/mypy

bench: setup
	$(PYTHON) benchmarks/kilohertz.py

setup: $(READY)

$(INSTALLED): setup.py .ci/constraints.txt
	python3 -m venv $(VENV)
	@echo "Installing into $(VENV), once. This takes a minute or two."
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --upgrade pip
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --quiet --constraint .ci/constraints.txt \
		--editable ".[all,ros-wheels,test,lint]"
	touch $@
