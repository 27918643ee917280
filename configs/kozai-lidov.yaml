# Kozai-Lidov cycles: a distant star trades a planet's inclination for eccentricity, and back.
#
# Plot e and the inclination under /tracks/planet in diagnostics.hdf5. From i = 65 degrees, e climbs
# to sqrt(1 - 5 cos^2 i / 3) = 0.838 as i falls to 39 (Kozai 1962; Lidov 1962). Below 39.2 degrees
# nothing happens: try --set scene.planet.orbit.inclination=35.
units: solar

scene:
  - {name: star, type: body, mass: 1}
  - {name: companion, type: body, mass: 1, orbit: {around: star, a: 20}}
  - {name: planet, type: body, mass: 1e-6, orbit: {around: star, a: 1, e: 0.01, inclination: 65}}
recenter: true

integrator: gauss-radau
time: {end: 25 kyr}

output:
  diagnostics_every: 10 yr
  track: planet

checks:
  energy: 1e-12
  angular_momentum: on
  encounter: 0.1 au  # its value is the planet's closest periapsis, 1 - 0.838
