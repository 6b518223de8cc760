# Runs the programs that build_fortran has built.
matches_c_fixtures ./fixtures
run_silently ./native
run_silently ./native_retrieval
run_example "$WORK/k2_111b"
"$WORK/legacy" | grep -Eq 'LN Z +-6\.0[123]' || fail "the fixed-form example gave the wrong ln Z"

retrieves_phase_curve ./phase_curve
mv "$WORK/output" "$WORK/first_output"
retrieves_phase_curve ./phase_curve
diff <(grep -v CALLS "$WORK/first_output") <(grep -v CALLS "$WORK/output") ||
    fail "the checkpoint gave another result"
# Only the derivative check calls the model again, at most 8 times a parameter and once besides.
(($(awk '/CALLS/ { print $NF }' "$WORK/output") <= 25)) || fail "the checkpoint was not resumed"
