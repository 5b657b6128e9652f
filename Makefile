# With ROS 2 sourced, these run on it. Without, they run in .venv, on ROS 2 from wheels.
VENV := .venv
GAZEBO := .gazebo
INSTALLED := $(VENV)/installed

ifeq ($(and $(ROS_DISTRO),$(shell python3 -c "import rclpy; print(1)" 2>/dev/null)),)
PYTHON := $(VENV)/bin/python
READY := $(INSTALLED)
else
PYTHON := PYTHONPATH="$(CURDIR):$$PYTHONPATH" python3
READY :=
endif

.PHONY: demo test test-gazebo lint setup setup-gazebo bench

demo: setup
	$(PYTHON) -m wrench_tools demo

# Most tests wait for a node most of the time, so several run side by side where pytest can do that.
test: setup
	$(PYTHON) -m pytest $$($(PYTHON) -c "import xdist; print('-n 3 --dist worksteal')" 2>/dev/null)

test-gazebo: setup setup-gazebo
	WRENCH_TOOLS_GAZEBO=$(GAZEBO) $(PYTHON) -m pytest test/gazebo

lint: $(INSTALLED)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	env -u PYTHONPATH $(VENV)/bin/mypy

bench: setup
	$(PYTHON) benchmarks/nodes.py
	$(PYTHON) benchmarks/batches.py
	$(PYTHON) benchmarks/rod.py
	$(PYTHON) benchmarks/start_up.py

setup: $(READY)

setup-gazebo: $(GAZEBO)/installed

# The relay runs on Gazebo's own Python, so that gets rclpy too.
$(GAZEBO)/installed: .ci/constraints.txt
	@command -v micromamba >/dev/null || { echo "This needs micromamba on the PATH."; exit 2; }
	@echo "Installing Gazebo into $(GAZEBO), once. This takes a few minutes, and 3 GB."
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(GAZEBO)" --override-channels --channel conda-forge \
		python=3.11 gz-sim9 gz-sim9-python gz-transport14-python gz-msgs11-python pip
	env -u PYTHONPATH $(GAZEBO)/bin/python -m pip install --quiet --quiet --constraint .ci/constraints.txt \
		"ros-jazzy-rclpy[fastrtps]" ros-jazzy-geometry-msgs ros-jazzy-sensor-msgs pyyaml
	touch $(GAZEBO)/COLCON_IGNORE $@

$(INSTALLED): setup.py .ci/constraints.txt
	python3 -m venv $(VENV)
	@echo "Installing into $(VENV), once. This takes a minute or two."
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --upgrade pip
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --quiet --constraint .ci/constraints.txt \
		--editable ".[all,ros-wheels,test,lint]"
	touch $@
