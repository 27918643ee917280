# 300 planetesimals grow into a few planetary embryos by merging.
#
# Plot n_heavy against time, and mass against a for the last snapshot: the largest bodies pull in
# the most. As is usual in such studies, the radii are inflated, here 30 times, to hasten the growth.
units: solar

scene:
  - {name: sun, type: body, mass: 1, radius: 0.00465}
  - name: planetesimals
    type: belt
    count: 300  # for more: --set scene.planetesimals.count=2000
    mass: 6e-6  # two Earths in all
    radius: 3e-4
    orbit:
      around: sun
      a: {from: 0.9, to: 1.1}
      e: {from: 0, to: 0.02}
      inclination: {from: 0, to: 0.6}
recenter: true

integrator: hybrid  # close encounters take substeps, which end at each impact
collisions: merge

time: {end: 100 yr, step: 6 day}

output:
  snapshot_every: 10 yr

checks:
  energy: 1e-6  # what the mergers take is booked
  angular_momentum: 1e-9  # with the spins that they leave
