# code_of PATH... prints the lines of these modules with their places, less comments and tests.
code_of() {
    find "$@" -name '*.rs' ! -name tests.rs ! -name fixtures.rs -print0 2>/dev/null |
        xargs -0 awk '/^mod tests \{/ { nextfile }
            { sub("//.*", ""); print FILENAME ":" FNR ": " $0 }'
}

# imports_run_one_way FOLDER: each module names only those that lib.rs declares before it. The
# crate's own exports could come from any, so they are left to the last, but for Error.
imports_run_one_way() {
    local modules module allowed=Error
    mapfile -t modules < <(sed -En 's/^(pub )?mod (\w+);$/\2/p' "$1/lib.rs")
    ((${#modules[@]} > 1)) || fail "$1/lib.rs declares no modules"
    for module in "${modules[@]::${#modules[@]}-1}"; do
        allowed+="|$module"
        ! grep -P "\bcrate::(?!($allowed)\b)" <(code_of "$1/$module"{,.rs}) ||
            fail "$1/$module imports a module that comes after it"
    done
}

# siblings_have_no_cycle FOLDER: at no depth of the crate do modules with one parent import each
# other, directly or by way of others. A parent and its children may know each other.
siblings_have_no_cycle() {
    code_of "$1" | awk -v root="$1" -f "$ROOT/tests/common/imports.awk" | tsort >/dev/null
}

# The check must see a cycle that is deep, and written in each of the ways.
a_cycle_is_seen() {
    local crate=$WORK/cyclic
    mkdir -p "$crate/outer/third"
    printf 'use super::{\n    other::{A, B},\n    second::C,\n};\n' >"$crate/outer/first.rs"
    echo 'fn f() { crate::outer::third::g() }' >"$crate/outer/second.rs"
    echo '// use super::first;' >"$crate/outer/third/mod.rs"
    siblings_have_no_cycle "$crate" || fail "a cycle was seen where there is none"
    echo 'use super::super::first::D;' >"$crate/outer/third/inner.rs"
    ! siblings_have_no_cycle "$crate" 2>/dev/null || fail "a cycle was not seen"
}
