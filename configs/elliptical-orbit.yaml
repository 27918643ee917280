# A planet on an eccentric orbit about a star, for twenty periods.
#
# It starts at periapsis, with a = 8.323804317, e = 0.399313125 and a period of 4.771346401.
# `orbit: {around: star, a: 8.323804317, e: 0.399313125}`, in place of the position and the velocity,
# gives an orbit of the same shape.
#
# To compare methods: --set integrator.order=2, or --set integrator=rk4
scene:
  - {name: star, type: body, mass: 1000}
  - {name: planet, type: body, mass: 0.1, position: [-5, 0, 0], velocity: [0, 16.7299316, 0]}

integrator: {method: leapfrog, order: 4}
time: {end: 95.42692802, step: 0.002}

output:
  snapshot_every: 2.3856732005  # at each periapsis and apoapsis
  diagnostics_every: 0.05
  track: planet  # its position and orbital elements, under /tracks in diagnostics.hdf5

checks:
  energy: 1e-8
  angular_momentum: on
  elements: 1e-8  # a and e keep their values
  periodic: {period: 4.771346401, limit: 1e-5}
