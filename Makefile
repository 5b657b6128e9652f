# With ROS 2 sourced, these run on it. Without, they run in .venv, on ROS 2 from wheels.
VENV := .venv
KILTED := .venv-kilted
HUMBLE := .venv-humble
GAZEBO := .gazebo
INSTALLED := $(VENV)/installed
CONDA_CREATE := micromamba create --quiet --yes --override-channels --channel conda-forge

ifeq ($(and $(ROS_DISTRO),$(shell python3 -c "import rclpy; print(1)" 2>/dev/null)),)
PYTHON := $(VENV)/bin/python
READY := $(INSTALLED)
else
PYTHON := PYTHONPATH="$(CURDIR):$$PYTHONPATH" python3
READY :=
endif

.PHONY: demo demo-kilted test test-humble test-gazebo lint bench
.PHONY: setup setup-kilted setup-humble setup-gazebo

demo: setup
	$(PYTHON) -m wrench_tools demo

demo-kilted: setup-kilted
	env -u PYTHONPATH $(KILTED)/bin/python -m wrench_tools demo

# Most tests wait for a node most of the time, so several run side by side where pytest can do that.
# They start hundreds of nodes. With PYTHONDONTWRITEBYTECODE, each would compile the package again.
test: setup
	$(PYTHON) -m compileall -q wrench_tools
	$(PYTHON) -m pytest $$($(PYTHON) -c "import xdist; print('-n 3 --dist worksteal')" 2>/dev/null)

# This Python has no rclpy, so the tests of the nodes skip. The slowest files are left out.
test-humble: setup-humble
	PYTHONPATH="$(CURDIR)" $(HUMBLE)/bin/python -m pytest -n 2 --dist worksteal \
		--ignore test/sensor/test_doctor.py --ignore test/offline/test_pasted_block.py \
		--ignore test/rod/test_motion.py --ignore test/tool/test_drift.py

test-gazebo: setup setup-gazebo
	WRENCH_TOOLS_GAZEBO=$(GAZEBO) $(PYTHON) -m pytest test/gazebo \
		$$($(PYTHON) -c "import xdist; print('-n 2 --dist loadfile')" 2>/dev/null)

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

setup-kilted: $(KILTED)/installed

setup-humble: $(HUMBLE)/installed

setup-gazebo: $(GAZEBO)/installed

$(KILTED)/installed: setup.py .ci/kilted.txt
	python3 -m venv $(KILTED)
	env -u PYTHONPATH $(KILTED)/bin/pip install --quiet --quiet --requirement .ci/kilted.txt --editable .
	touch $@

# Pinocchio's wheels ask for NumPy 2, but run on Humble's too. So NumPy is installed after them.
$(HUMBLE)/installed: .ci/humble.txt
	$(CONDA_CREATE) --prefix "$(CURDIR)/$(HUMBLE)" python=3.10 pyyaml=5.4.1 pip
	env -u PYTHONPATH $(HUMBLE)/bin/python -m pip install --quiet --quiet \
		pin==3.4.0 cmeel-urdfdom==4.0.1 cmeel-tinyxml2==10.0.0
	env -u PYTHONPATH $(HUMBLE)/bin/python -m pip install --quiet --quiet --no-warn-conflicts \
		--requirement .ci/humble.txt
	touch $@

# The relay runs on Gazebo's own Python, so that gets rclpy too.
$(GAZEBO)/installed: .ci/jazzy.txt
	@echo "Installing Gazebo into $(GAZEBO), once. This takes a few minutes, and 3 GB."
	$(CONDA_CREATE) --prefix "$(CURDIR)/$(GAZEBO)" \
		python=3.11 gz-sim9 gz-sim9-python gz-transport14-python gz-msgs11-python pip
	env -u PYTHONPATH $(GAZEBO)/bin/python -m pip install --quiet --quiet --constraint .ci/jazzy.txt \
		"ros-jazzy-rclpy[fastrtps]" ros-jazzy-geometry-msgs ros-jazzy-sensor-msgs \
		ros-jazzy-trajectory-msgs pyyaml
	touch $(GAZEBO)/COLCON_IGNORE $@

$(INSTALLED): setup.py .ci/jazzy.txt
	python3 -m venv $(VENV)
	@echo "Installing into $(VENV), once. This takes a minute or two."
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --upgrade pip
	env -u PYTHONPATH $(VENV)/bin/pip install --quiet --quiet --constraint .ci/jazzy.txt \
		--editable ".[all,ros-wheels,test,lint]"
	touch $@
