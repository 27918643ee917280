# A planet on a nearly circular orbit about a star, for ten periods.
#
# A speed of 2 would be circular if the planet had no mass. With its mass, a = 4.975247525,
# e = 0.004975124 and the period is 15.552631359. The star starts at rest, so the pair drifts along y.
#
# To see an orbit spiral outward and fail its checks: --set integrator=euler
scene:
  - {name: star, type: body, mass: 20}
  - {name: planet, type: body, mass: 0.1, position: [-5, 0, 0], velocity: [0, 2, 0]}

integrator: leapfrog
time: {end: 155.52631359, step: 0.005}

output:
  snapshot_every: 3.88815783975  # a quarter of a period
  track: planet  # its position and orbital elements, under /tracks in diagnostics.hdf5

checks:
  energy: 1e-6
  angular_momentum: on
  elements: 1e-5  # a and e keep their values
  periodic: {period: 15.552631359, limit: 1e-3}  # measured from the barycentre
