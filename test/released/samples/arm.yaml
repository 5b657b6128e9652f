schema: 1
robot: seesaw
joints:
  tilt:
    mass: 1.2
    com: [0.5, 0.0, 0.01]
    inertia: {ixx: 0.004, ixy: 0.0001, ixz: 0.0002, iyy: 0.005, iyz: 0.0003, izz: 0.006}
    coulomb: 0.3
    viscous: 0.5
    friction_speed: 0.02
    rotor: 0.04
    offset: 0.2
    noise: 0.14
    effort_scale: -2.0
