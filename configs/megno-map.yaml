# Order and chaos of two giant planets: a MEGNO map over the outer one's orbit; a sweep.
#
# Run it with `periapse sweep --table-only`, and colour `chaos.value` from results.csv from 2 to 4.
# Regular orbits give 2. Chaos takes over where the outer planet's periapsis comes near the inner
# planet, apart from islands in which a resonance keeps the two from meeting.
units: solar
scene:
  - {name: sun, type: body, mass: 1}
  - name: jupiter
    type: body
    mass: 1 Mjup
    orbit: {around: sun, a: 5.2, e: 0.05, argument: 15, mean_anomaly: 20}
  - name: saturn
    type: body
    mass: 0.3 Mjup
    orbit: {around: sun, a: 9.6, e: 0.05, argument: 90, mean_anomaly: 320}
recenter: true

integrator: wisdom-holman
time: {end: 10000 yr, step: 0.4 yr}

checks:
  chaos: 4

sweep:
  scene.saturn.orbit.e: {from: 0, to: 0.475, count: 20}
  scene.saturn.orbit.a: {from: 7, to: 11.75, count: 20}
