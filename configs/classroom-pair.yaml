# Two bodies under the simplest integrator that keeps an orbit, as a first lesson.
#
# With G = 1 the small body flies past. They would be destroyed within 0.1 of each other.
#
# To make the orbit a circle: --set G=120
# To see a collision: periapse example classroom-collision
G: 1
scene:
  - {name: large, type: body, mass: 4}
  - {name: small, type: body, mass: 1, position: [0, 6, 0], velocity: [10, 0, 0]}

integrator: symplectic-euler
collisions: {response: destroy, distance: 0.1}
time: {end: 10, step: 0.001}

output:
  snapshot_every: 0.1
  track: small

checks:
  energy: 1e-4
  momentum: on
