schema: 1
length: 0.6
radius: [0.003, 0.0025, 0.002]
youngs_modulus: 200e9
shear_modulus: 79e9
density: 7850
damping: 0.002
gravity: [0, -1.5, -9.7]
tip_force: [0, 0.25, 0]
tip_torque: [0.01, 0, 0]
tip_mass: 0.02
