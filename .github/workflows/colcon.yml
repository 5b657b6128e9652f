name: colcon test

on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted, lyrical]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run:
        shell: bash
    env:
      WRENCH_TOOLS_REQUIRE: tf2,launch
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/wrench_tools
      - name: Install the dependencies
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y --skip-keys rviz2
          PIP_BREAK_SYSTEM_PACKAGES=1 pip install --user "rosbags>=0.11"
      - name: Install Gazebo
        if: matrix.distro != 'humble'  # its Gazebo is older than Harmonic
        run: apt-get install -y "ros-$ROS_DISTRO-ros-gz-sim" "ros-$ROS_DISTRO-ros-gz-bridge"
      - name: Build and test
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
          colcon test-result --verbose
