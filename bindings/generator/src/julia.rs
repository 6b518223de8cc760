//! The raw Julia layer.

use std::fmt::Write;

use crate::Result;
use crate::api::{Api, Function, Number, Type};

const OPENING: &str = "\
# The C API of exoflow, one to one; exoflow.h documents it.
# Generated from src/capi by `make generate`; do not edit.

";

pub fn write(api: &Api) -> Result<String> {
    let mut out = String::from(OPENING);
    for (name, value) in &api.constants {
        writeln!(out, "const {name} = Int32({value})")?;
    }
    writeln!(out)?;
    for handle in &api.handles {
        writeln!(out, "struct {handle} end")?;
    }
    for callback in &api.callbacks {
        let types: Vec<String> = callback.arguments.iter().map(|(_, ty)| type_name(ty)).collect();
        writeln!(out, "\nmacro {}(f)", callback.name)?;
        writeln!(out, "    esc(:(@cfunction($f, {}, ({},))))", result(callback), types.join(", "))?;
        writeln!(out, "end")?;
    }
    for function in &api.functions {
        let Function { name, arguments, .. } = function;
        let names: Vec<&str> = arguments.iter().map(|(name, _)| name.as_str()).collect();
        writeln!(out, "\nfunction {name}({})", names.join(", "))?;
        writeln!(out, "    @ccall library.{name}(")?;
        for (name, ty) in arguments {
            writeln!(out, "        {name}::{},", type_name(ty))?;
        }
        writeln!(out, "    )::{}\nend", result(function))?;
    }
    Ok(out)
}

fn result(function: &Function) -> &'static str {
    function.result.map_or("Cvoid", number)
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Number(kind) => number(*kind).into(),
        Type::NumberOutput(kind) => format!("Ref{{{}}}", number(*kind)),
        Type::Array { element, .. } => format!("Ptr{{{}}}", number(*element)),
        Type::Handle(name) => format!("Ptr{{{name}}}"),
        Type::HandleOutput(name) => format!("Ref{{Ptr{{{name}}}}}"),
        Type::Text => "Cstring".into(),
        Type::TextBuffer => "Ptr{UInt8}".into(),
        Type::Address | Type::Callback => "Ptr{Cvoid}".into(),
    }
}

fn number(number: Number) -> &'static str {
    match number {
        Number::Int32 => "Int32",
        Number::Int64 => "Int64",
        Number::Double => "Float64",
    }
}
