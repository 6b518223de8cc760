# Runs the programs that build_fortran has built.
matches_c_fixtures ./fixtures
run_silently ./native
run_example "$WORK/k2_111b"
"$WORK/legacy" | grep -Eq 'LN Z +-6\.0[123]' || fail "the fixed-form example gave the wrong ln Z"
matches_c examples/c/wasp43b.c ./wasp43b
