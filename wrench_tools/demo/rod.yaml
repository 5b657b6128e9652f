# A tapered glass-fibre probe on the demo arm's tcp.
schema: 1
length: 0.7
radius: [0.0012, 0.0009]
youngs_modulus: 10e9
shear_modulus: 3e9
density: 1900
damping: 0.004
tip_mass: 0.001
