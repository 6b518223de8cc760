# Simulation-based calibration of interiors, eclipses and cloudy transits. FIRST_PLANET picks other planets.
"$CARGO" test --release --locked --test studies simulation_based -- --ignored --nocapture --test-threads 1
