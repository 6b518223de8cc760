# The exoflow program and its pictures: their tests, and the commands of their pages as typed.

# features PACKAGE prints each crate of its build, with the features that are on.
features() {
    "$CARGO" tree --locked -p "$1" -e normal,build --prefix none -f '{p} {f}' | sed 's/ (\*)$//' |
        sort -u
}
changed=$(comm -23 <(features exoflow) <(features exoflow-cli))
[[ -z $changed ]] || fail "the program changes the features of the library's crates: $changed"

"$CARGO" test --release --locked --package exoflow-cli --package exoflow-plot

# follow PAGE types the commands of docs/PAGE.md in $WORK/PAGE, where its table is mine.csv.
follow() (
    mkdir "$WORK/$1"
    cd "$WORK/$1"
    blocks csv "$ROOT/docs/$1.md" >mine.csv
    blocks sh "$ROOT/docs/$1.md" >../commands
    [[ -s ../commands ]] || fail "docs/$1.md has no commands"
    PATH=$LIB_DIR:$PATH bash -eu ../commands >../output 2>&1 ||
        { cat ../output; fail "a command of docs/$1.md did not succeed"; }
)

for page in cli catalogues plots; do
    follow "$page"
done
retrieves_wasp43b "$LIB_DIR/exoflow" describe cli/wasp43b_results
