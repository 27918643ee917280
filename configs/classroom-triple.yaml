# The classroom pair with a third body, which passes on the other side.
#
# With G = 1 both small bodies fly past, and nothing is destroyed.
#
# To bind them: --set G=120
G: 1
scene:
  - {name: large, type: body, mass: 4}
  - {name: small, type: body, mass: 1, position: [0, 6, 0], velocity: [10, 0, 0]}
  - {name: third, type: body, mass: 1, position: [0, -6, 0], velocity: [-9, -1, 0]}

integrator: symplectic-euler
collisions: {response: destroy, distance: 0.1}
time: {end: 10, step: 0.001}

output:
  snapshot_every: 0.1
  track: [small, third]

checks:
  energy: 1e-4
  momentum: on
