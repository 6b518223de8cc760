# Simulation-based calibration of interiors and of eclipses. FIRST_PLANET picks other planets than 0 to 199.
"$CARGO" test --release --locked --test studies simulation_based -- --ignored --nocapture --test-threads 1
