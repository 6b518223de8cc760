needs "$CXX"
for source in tests/cpp/*.cpp examples/cpp/*.cpp; do
    build_cpp "$source" -Wconversion -Wshadow
done
matches_c_fixtures ./fixtures
run_silently ./native
run_example "$WORK/k2_111b"
retrieves_wasp43b ./wasp43b
