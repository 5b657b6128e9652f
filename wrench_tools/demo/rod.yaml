# A tapered steel probe on the demo arm's tcp. It stays clear of the tray and the floor.
schema: 1
length: 0.3
radius: [0.0007, 0.0004]
youngs_modulus: 200e9
shear_modulus: 80e9
density: 7850
damping: 0.004
tip_mass: 0.02
