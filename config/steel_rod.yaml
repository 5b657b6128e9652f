# A rod, in SI units. It leaves its mount along +x. All fields: docs/rods.md.
schema: 1
length: 1.0
radius: 0.002          # or several values, from the mount to the tip
youngs_modulus: 200e9
shear_modulus: 79e9
density: 7850
damping: 0.0005        # s; a mode of f Hz has the damping ratio π f damping
