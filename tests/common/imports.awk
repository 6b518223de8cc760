# Reads the "FILE:LINE: CODE" of the crate in the folder `root`. For each path that starts with
# `crate` or `super`, it prints the two sibling modules that the path leads from and to.

function parent(of) {
    sub("/[^/]*$", "", of)
    return of
}

function print_siblings(from, to,    rest) {
    while (from != root && index(to "/", parent(from) "/") != 1) from = parent(from)
    if (from == root || index(to, parent(from) "/") != 1) return
    rest = substr(to, length(parent(from)) + 2)
    sub("/.*", "", rest)
    print from, parent(from) "/" rest
}

function read_name(name) {
    if (!goes_on) path = name == "crate" ? root : name == "super" ? parent(module) : ""
    else if (name == "super") path = parent(path)
    else path = path "/" name
    if (path != "") print_siblings(module, path)
    goes_on = 0
}

# `groups` holds the path before each open brace of a `use`.
function read_sign(sign) {
    if (sign == "{" && goes_on) groups[++depth] = path
    else if (sign == "," && depth) path = groups[depth]
    else if (sign != "::") path = ""
    if (sign == "}" && depth) depth--
    goes_on = path != ""
}

{
    module = $1
    sub("(/mod|/lib|/main)?\\.rs:.*", "", module)
    code = substr($0, length($1) + 1)
    while (match(code, /[A-Za-z0-9_]+|::|[^ ]/)) {
        token = substr(code, RSTART, RLENGTH)
        code = substr(code, RSTART + RLENGTH)
        if (token ~ /^[A-Za-z0-9_]/) read_name(token)
        else read_sign(token)
    }
}
