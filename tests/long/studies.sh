# The model and the built-in network over many planets and seeds.
"$CARGO" test --release --locked --test studies -- --ignored --nocapture --test-threads 1 \
    --skip simulation_based
