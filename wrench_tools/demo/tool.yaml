# The demo arm's tool, as in arm.urdf.
schema: 1
frame: sensor
mass: 1.2
com: [0.02, -0.01, 0.06]
bias: {force: [0, 0, 0], torque: [0, 0, 0]}
