# An arm without a force-torque sensor. Statics estimates the contact from the joints' efforts, and
# both nodes read that estimate as if it came from a sensor:
#   ros2 launch wrench_tools cell.launch.py params_file:=no_sensor.yaml \
#     wrench_topic:=wrench_statics/estimated/wrench arm_file:=arm.yaml
# arm.yaml comes from `ros2 wrench identify`. Statics does not start without it: the joints' friction
# and each error in the URDF's masses would look like a contact. If the URDF is exact, as in a
# simulator, write urdf in place of arm.yaml.

/**/wrench_statics:
  ros__parameters:
    estimate:
      link: tool0             # the link that touches things
      # effort_scale: -1.0    # in place of the arm file's: -1 for a reversed sign, or each joint's N·m/A
                              # A UR sends N·m with use_currents_as_efforts:=false, and else currents.
      # effort: external      # if the driver has removed the arm's own weight and motion: needs no arm file
      # force_only: true      # if the contact has no torque, or the arm has fewer than six joints

/**/wrench_transformer:
  ros__parameters:
    target_frames: [base_link]
    outputs:
      contact: {axes: base_link}  # base axes, about estimate.link
    # touch: {force: 20.0}        # N: well above what `contact` shows while the arm moves freely
