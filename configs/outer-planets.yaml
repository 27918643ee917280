# The Sun, the four giant planets and Pluto over 200,000 days.
#
# The masses, the initial state and G are those of Hairer, Lubich and Wanner, "Geometric Numerical
# Integration". The Sun's mass includes the inner planets, and the x-y plane is the Earth's equator.
# Jupiter ends at (2.61107957, -5.07952550, -2.24472068).
units: {length: au, mass: Msun, time: day}
G: 2.95912208286e-4

scene:
  - {name: sun, type: body, mass: 1.00000597682}
  - name: jupiter
    type: body
    mass: 0.000954786104043
    position: [-3.5023653, -3.8169847, -1.5507963]
    velocity: [0.00565429, -0.00412490, -0.00190589]
  - name: saturn
    type: body
    mass: 0.000285583733151
    position: [9.0755314, -3.0458353, -1.6483708]
    velocity: [0.00168318, 0.00483525, 0.00192462]
  - name: uranus
    type: body
    mass: 0.0000437273164546
    position: [8.3101420, -16.2901086, -7.2521278]
    velocity: [0.00354178, 0.00137102, 0.00055029]
  - name: neptune
    type: body
    mass: 0.0000517759138449
    position: [11.4707666, -25.7294829, -10.8169456]
    velocity: [0.00288930, 0.00114527, 0.00039677]
  - name: pluto
    type: body
    mass: 7.692307692307693e-9
    position: [-15.5387357, -25.2225594, -3.1902382]
    velocity: [0.00276725, -0.00170702, -0.00136504]

integrator: {method: leapfrog, order: 8}
time: {end: 200000, step: 20}  # for a longer run: --set time.end='10 kyr'

output:
  diagnostics_every: 200
  track: [jupiter, saturn, uranus, neptune, pluto]  # with their elements about the Sun

checks:
  energy: 1e-12
  momentum: on
  angular_momentum: on
  elements: 0.05  # the planets perturb each other by a few per cent
  escape: {distance: 100, stop: true}
