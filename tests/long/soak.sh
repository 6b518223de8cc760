# What a week-long host does to the library: many cycles, many threads, and kills.
cp tests/data/checkpoints/guided_v1.safetensors "$WORK/guide.safetensors"
for name in cycles crowd kills; do
    build_c "tests/soak/$name.c" -pthread
    (cd "$WORK" && "./$name") || fail "$name did not succeed"
done
